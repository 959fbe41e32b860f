package scene

// Fields has the reader's fields, by the schema's definition for the same object.
var Fields = map[string][]string{
	"": fileFields, "entity": entityFields, "override": overrideFields, "pose": poseFields, "include": includeFields, "edge": edgeFields,
}
