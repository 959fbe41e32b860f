// Writes THIRD_PARTY_NOTICES from the licence files of what the committed bundles contain and the orrery program links.
// It needs Go, and "npm ci" in web and inspector/ui.
//
//   node .ci/notices.mjs            rewrite the file
//   node .ci/notices.mjs --check    fail if it is out of date
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";

const top = dirname(import.meta.dirname);
const file = join(top, "THIRD_PARTY_NOTICES");
const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");
const slashed = (path) => path.replaceAll(sep, "/");
const sorted = (values) => [...new Set(values)].sort();

/** Returns the licence files of a package, in its root and on the way down to each folder that is used. */
function licences(name, root, used = []) {
  const folders = [root];
  for (let folder of used) for (; folder.length > root.length; folder = dirname(folder)) folders.push(folder);
  const files = sorted(folders).flatMap((folder) => readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(.+-)?(licen[cs]e|copying|notice|patents)([-.].*)?$/i.test(entry.name) && !/\.(go|[cm]?[jt]s)$/.test(entry.name))
    .map((entry) => join(folder, entry.name)));
  if (files.length === 0) throw new Error(`${name} has no licence file in ${root}`);
  return sorted(files).map((path) => ({ source: `${name}: ${slashed(relative(root, path))}`, text: read(path).replace(/[ \t]+$/gm, "").replace(/^\n+|\n+$/g, "") }));
}

/** Asks the bundler which npm packages end up in a build, and returns their folders. It writes nothing. */
async function bundled(project, config, options) {
  const vite = await import(pathToFileURL(createRequire(join(top, project, "package.json")).resolve("vite")).href);
  const built = await vite.build({ ...options, configFile: join(top, project, config), logLevel: "error", build: { ...options.build, write: false } });
  const ids = [built].flat().flatMap(({ output }) => output)
    .flatMap((chunk) => Object.entries(chunk.modules ?? {}).filter(([, module]) => module.renderedLength > 0).map(([id]) => slashed(id)));
  if (ids.length === 0) throw new Error(`the bundler names no modules for ${options.root}`);
  return sorted(ids.flatMap((id) => {
    const injected = /^\0(vite|rolldown)\b/.exec(id);
    if (injected) return join(top, project, "node_modules", injected[1]);
    if (id.startsWith("\0")) throw new Error(`the bundler has added ${id.slice(1)}, whose package is not known here`);
    return /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? [];
  }));
}

/** Returns each bundle's folder, with the npm packages in it. The settings that matter are those of web/build.js. */
async function bundles() {
  const web = join(top, "web");
  const found = [
    ["web/bundle", await bundled("web", "vite.config.ts", { root: web, build: { lib: { entry: join(web, "src/index.ts"), formats: ["es"] } } })],
    ["inspector/dist", await bundled("inspector/ui", "vite.config.js", { root: join(top, "inspector/ui") })],
  ];
  for (const name of sorted(readdirSync(join(web, "pages")))) {
    const root = join(web, "pages", name), settings = join(root, "page.json");
    if (!existsSync(join(root, "index.html"))) continue;
    const { outDir = "bundle" } = existsSync(settings) ? JSON.parse(read(settings)) : {};
    found.push([slashed(relative(top, join(root, outDir))), await bundled("web", "vite.config.ts", { root, build: { modulePreload: { polyfill: false } } })]);
  }
  return found.map(([folder, roots]) => [folder, roots.map((root) => {
    const { name, version } = JSON.parse(read(join(root, "package.json")));
    return { name: `${name} ${version}`, licences: licences(`${name} ${version}`, root) };
  })]);
}

/** Returns the modules that the program links on any of the usual systems. */
function linked() {
  const go = (args, env = {}) => execFileSync("go", args, { cwd: top, encoding: "utf8", env: { ...process.env, ...env } }).trim();
  const format = "{{$dir := .Dir}}{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$dir}}{{end}}{{end}}";
  const rows = ["linux", "darwin", "windows"].flatMap((GOOS) => ["amd64", "arm64"].flatMap((GOARCH) =>
    go(["list", "-deps", "-f", format, "./cmd/orrery"], { GOOS, GOARCH, CGO_ENABLED: "0" }).split("\n").map((line) => line.split("\t"))));
  const modules = sorted(rows.map(([name]) => name)).map((name) => {
    const own = rows.filter((row) => row[0] === name);
    return { name, licences: licences(name, own[0][1], own.map((row) => row[2])) };
  });
  // Some installers keep Go's licence one folder up, or not at all. That of golang.org/x/sys is the same.
  const goLicences = modules.find(({ name }) => name.startsWith("golang.org/x/sys ")).licences;
  const library = "Go's runtime and standard library";
  return [{ name: library, licences: goLicences.map(({ source, text }) => ({ source: source.replace(/^[^:]*/, library), text })) }, ...modules];
}

async function notices() {
  const pages = await bundles(), program = linked();
  const sources = new Map(); // by text, so that each is printed once
  for (const { source, text } of [...pages.flatMap(([, packages]) => packages), ...program].flatMap((p) => p.licences)) {
    sources.set(text, [...(sources.get(text) ?? []), source]);
  }
  const rule = "=".repeat(80);
  return [
    "Third-party notices\n",
    "Orrery's own code is under the licence in LICENSE. This file is written by \"node .ci/notices.mjs\".\n",
    "The built pages in this repository, which Go programs embed, contain:\n",
    ...pages.map(([folder, packages]) => `    ${folder}: ${packages.map((p) => p.name).join(", ") || "no third-party code"}`),
    "\nThe orrery program embeds the pages of the fleet and the inspector, and links these. A game links some of them.\n",
    ...program.map((p) => `    ${p.name}`),
    "\nTheir licences and notices follow, as the packages give them.",
    ...[...sources].map(([text, from]) => `\n${rule}\n${[...new Set(from)].join("\n")}\n${rule}\n\n${text}`),
  ].join("\n") + "\n";
}

try {
  const args = process.argv.slice(2).join(" ");
  if (args !== "" && args !== "--check") throw new Error("the only argument is --check");
  const text = await notices();
  if (args === "") writeFileSync(file, text);
  else if (!existsSync(file) || read(file) !== text) throw new Error("THIRD_PARTY_NOTICES is out of date; run node .ci/notices.mjs, and commit it");
} catch (error) {
  console.error(`notices: ${error.message}`);
  process.exitCode = 1;
}
