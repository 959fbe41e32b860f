package scene_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

var gun = list(`
	{"name": "gun", "key": "gun", "position": [1, 0, 0], "scale": 2, "sockets": {"top": {"scale": 3}, "side": {}},
	 "components": {"Weapon": {"Damage": 1, "Muzzle": "barrel"}, "Health": {}}, "relations": {"Likes": "/", "ReportsTo": "#gun"},
	 "children": [{"name": "barrel"}, {"name": "lamp"}, {"name": "lamp", "scale": 5}]}`)

func TestOverridesGiveWhatWritingItOutWould(t *testing.T) {
	included, _ := files{
		"p/gun.json":   gun,
		"p/q/mid.json": list(`{"name": "mid", "include": "..\\gun.json", "overrides": {"gun": {"components": {"Weapon": {"Damage": 2}}}}}`),
		"a.json": list(`{"name": "a", "include": "p/q/mid.json", "children": [{"name": "own"}], "overrides": {
			"mid/gun/barrel": null, "mid/gun/lamp": null, "mid/gun/lamp[1]": {"socket": "top"},
			"mid/gun": {"key": "left", "position": [7, 0], "sockets": {"top": {"position": [0, 1]}, "side": null},
				"components": {"Weapon": {"Muzzle": "/a/own"}, "Health": null, "Docked": {}}, "relations": {"Follows": "extra"},
				"children": [{"name": "extra"}]}}},
			{"name": "b", "include": "p/gun.json", "overrides": {"gun": {"key": "", "relations": {"Likes": null}, "components": {"Weapon": null}}}}`),
	}.spawn(t)
	plain, _ := files{"a.json": list(`
		{"name": "a", "children": [
			{"name": "mid", "children": [
				{"name": "gun", "key": "left", "position": [7, 0], "scale": 2, "sockets": {"top": {"position": [0, 1], "scale": 3}},
				 "components": {"Weapon": {"Damage": 2, "Muzzle": "../../own"}, "Docked": {}},
				 "relations": {"Likes": "..", "ReportsTo": ".", "Follows": "extra"},
				 "children": [{"name": "lamp", "scale": 5, "socket": "top"}, {"name": "extra"}]}]},
			{"name": "own"}]},
		{"name": "b", "children": [
			{"name": "gun", "position": [1, 0, 0], "scale": 2, "sockets": {"top": {"scale": 3}, "side": {}},
			 "components": {"Health": {}}, "relations": {"ReportsTo": "."},
			 "children": [{"name": "barrel"}, {"name": "lamp"}, {"name": "lamp", "scale": 5}]}]}`)}.spawn(t)
	if diff := cmp.Diff(written(t, plain), written(t, included)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGLTFIsIncludedWithOverrides(t *testing.T) {
	w, e := files{"ship.gltf": shipText(t), "a.json": list(`
		{"include": "ship.gltf", "overrides": {
			"hull": {"components": {"transform.Bounds": {"Max": [9, 9, 9]}, "Weapon": {"Muzzle": "turret/barrel"}}},
			"hull/fin": null, "hull/turret": {"components": {"scene.Extras": null}}}},
		{"include": {"file": "ship.gltf", "scene": "Dock"}},
		{"include": "ship.gltf"}`)}.spawn(t)
	bounds := get[transform.Bounds](t, w, e[1])
	if len(e) != 11 || bounds.Min.X != -4 || bounds.Max.X != 9 || get[Weapon](t, w, e[1]).Muzzle != e[3] || ecs.Of[scene.Extras](w).Has(e[2]) {
		t.Errorf("got %s", written(t, w))
	}
	if get[transform.Bounds](t, w, e[7]).Max.X != 4 || !ecs.Of[scene.Extras](w).Has(e[9]) {
		t.Error("an override reached another include of the file")
	}
}

func TestFaultsOfIncludes(t *testing.T) {
	for _, c := range []struct {
		entities, other, message string
		cause                    error
	}{
		{`{"include": ‸"a.json"}`, "", "a.json includes a.json", scene.ErrIncludeCycle},
		{`{"include": "p/b.json"}`, list(`{"include": ‸"./../a.json"}`), "a.json includes p/b.json includes a.json", scene.ErrIncludeCycle},
		{`{"include": ‸"p/../../b.json"}`, "", "", scene.ErrOutside},
		{`{"include": ‸"/p/b.json"}`, list(""), "", scene.ErrOutside},
		{`{"include": ‸"C:\\b.json"}`, "", "", scene.ErrOutside},
		{`{"include": ‸"p/B.jsno"}`, "", `did you mean "b.json"?`, fs.ErrNotExist},
		{`{"include": ‸"p"}`, "", "folder", nil},
		{`{"include": ‸""}`, "", "names no file", nil},
		{`{"include": {"file": ‸"p/b.json", "scene": 3}}`, shipText(t), "no scene 3", scene.ErrNoScene},
		{`{"include": "p/b.json"}`, list(`{"components": {"Health": {"Points": ‸""}}}`), "whole number", nil},
		{`{"name": "x"}, {"include": "p/b.json"}`, list(`{"relations": {"Likes": ‸"../../x"}}`), "above the top", scene.ErrNoTarget},
		{`{"include": "p/b.json"}, {"include": "p/b.json"}`, list(`{"key": ‸"k"}`), `override "key"`, ecs.ErrKeyInUse},
		{`{"include": "p/b.json", "overrides": {‸"gun/barel": {}}}`, gun, `did you mean "barrel"?`, scene.ErrNoTarget},
		{`{"include": "p/b.json", "overrides": {‸".": {}}}`, gun, "including entity", nil},
		{`{"include": "p/b.json", "overrides": {"gun": {}, ‸"gun[0]": {}}}`, gun, "for one entity", nil},
		{`{"include": "p/b.json", "overrides": {‸"gun/lamp": {}, "gun": null}}`, gun, "removes it", scene.ErrNoTarget},
		{`{"include": "p/b.json", "overrides": {"gun": {‸"name": "x"}}}`, gun, "in an override", nil},
		{`{"include": "p/b.json", "overrides": {"gun": {"components": {‸"Helth": null}}}}`, gun, `did you mean "Health"?`, nil},
		{`{"include": "p/b.json", "overrides": {"gun": {"components": {"Weapon": {‸"Dmage": 1}}}}}`, gun, `"Damage"?`, nil},
		{`{"include": "p/b.json", "overrides": {"gun/barrel": null}}`, strings.Replace(gun, `"barrel"`, `‸"barrel"`, 1), "removes it", scene.ErrNoTarget},
	} {
		files{"a.json": list(c.entities), "p/b.json": c.other}.refuse(t, c.message, c.cause)
	}
}

// chain returns files that each include the next some times, down to the last.
func chain(length, times int, last string) files {
	f, name := files{}, "a.json"
	for i := range length {
		next := fmt.Sprint(i, ".json")
		f[name], name = list(strings.Repeat(`{"include": "`+next+`"},`, times)), next
	}
	f[name] = last
	return f
}

func TestExpansionIsCountedFirst(t *testing.T) {
	chain(60, 10, list("{}")).refuse(t, "entities, over the limit of 4000000", scene.ErrLimit)
	heavy := having(`"Tuning": {"Bands": [` + strings.Repeat("0,", 20000) + `]}`)["a.json"]
	chain(4, 10, heavy).refuse(t, "values, over the limit", scene.ErrLimit)
	chain(65, 1, list("")).refuse(t, "nesting of includes", scene.ErrLimit)
	chain(64, 1, list("")).mustLoad(t)

	small := chain(2, 3, list("{}"))
	small.mustLoad(t, scene.EntityLimit(21))
	small.refuse(t, "21 entities", scene.ErrLimit, scene.EntityLimit(20))
	size := int64(len(small["a.json"] + small["0.json"] + small["1.json"]))
	small.mustLoad(t, scene.SizeLimit(size))
	small.refuse(t, "with it the files have", scene.ErrTooLarge, scene.SizeLimit(size-1))
}
