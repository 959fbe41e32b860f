package hierarchy

// Name is a component that labels an entity within its tree. Unlike a key, it
// need not be unique.
type Name string
