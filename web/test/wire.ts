// The protocol's bytes, which the package does not export.
export { ProtocolError, Reader, Writer } from "../src/wire/bytes.js";
export { decodeCall, encodeCall, type Call, type Inputs } from "../src/wire/call.js";
export type { Controlled } from "../src/wire/controlled.js";
export type { Edge, EdgeRow } from "../src/wire/edges.js";
export { Edit } from "../src/wire/edit.js";
export { indexOf, type Frame, type Move, type Section } from "../src/wire/frame.js";
export { fingerprint, wireType, type Kind, type Manifest, type WireType } from "../src/wire/manifest.js";
export { decodeMessage, encodeMessage, subprotocol, type Message, type Outcome, type Unwatched, type Welcome } from "../src/wire/message.js";
export { applyPatch, diff, readPatch, writePatch, type Patch } from "../src/wire/patch.js";
export { decodeSchema, encodeSchema, type Schema } from "../src/wire/schema.js";
export { decodeValue, encodeValue } from "../src/wire/value.js";
