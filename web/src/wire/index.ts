// The entry "@orrery/client/wire": the protocol's bytes, for tools and test servers.
export { ProtocolError, Reader, Writer } from "./bytes.js";
export { decodeCall, encodeCall, type Call } from "./call.js";
export { indexOf, type Edge, type Frame, type Move, type Section } from "./frame.js";
export { fingerprint, wireType, type Kind, type Manifest, type WireType } from "./manifest.js";
export { decodeMessage, encodeMessage, subprotocol, type Message, type Outcome, type Unwatched, type Welcome } from "./message.js";
export { applyPatch, diff, readPatch, writePatch, type Patch } from "./patch.js";
export { decodeSchema, encodeSchema, type Schema } from "./schema.js";
export { decodeValue, encodeValue } from "./value.js";
