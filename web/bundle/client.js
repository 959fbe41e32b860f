/* Orrery's client, under the MIT licence. Built from web/src by web/build.js. DO NOT EDIT. */
// src/guest.ts
/** The token of this page, for where storage is blocked, full or missing. */
var unstored;
/**
* Returns a random secret for `host.Guests`, which is made once and kept in a storage: by default that of the tab.
* Where storage cannot be used, as in some embedded pages, the secret lasts until the page is loaded again.
*/
function guestToken(storage) {
	const name = "orrery.guest";
	try {
		const place = storage ?? sessionStorage;
		const stored = place.getItem(name);
		if (stored) return stored;
		const token = randomSecret();
		place.setItem(name, token);
		if (place.getItem(name) === token) return token;
	} catch {}
	unstored ??= randomSecret();
	return unstored;
}
/** @internal */
function randomSecret() {
	return Array.from(crypto.getRandomValues(/* @__PURE__ */ new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
// src/listeners.ts
/** A set of callbacks, of which one that throws disturbs neither the others nor the caller. */
var Listeners = class {
	entries = /* @__PURE__ */ new Set();
	get size() {
		return this.entries.size;
	}
	add(listener) {
		const entry = { listener };
		this.entries.add(entry);
		return () => void this.entries.delete(entry);
	}
	emit(value) {
		for (const entry of [...this.entries]) try {
			if (this.entries.has(entry)) entry.listener(value);
		} catch (error) {
			console.error("orrery: a listener failed:", error);
		}
	}
};
// src/wire/bytes.ts
/** The server sent bytes that do not follow the protocol. */
var ProtocolError = class extends Error {
	name = "ProtocolError";
};
var decoder = new TextDecoder("utf-8", { ignoreBOM: true });
var encoder = new TextEncoder();
/** Reads the primitives of one message. Every method throws a ProtocolError rather than read past its end. */
var Reader = class {
	data;
	at = 0;
	view;
	constructor(data) {
		this.data = data;
		this.view = new DataView(data.buffer, data.byteOffset, data.byteLength);
	}
	get left() {
		return this.data.length - this.at;
	}
	advance(size) {
		if (size > this.left) throw new ProtocolError("the message ends too early");
		this.at += size;
		return this.at - size;
	}
	end() {
		if (this.left > 0) throw new ProtocolError(`${this.left} bytes are left over`);
	}
	byte() {
		return this.view.getUint8(this.advance(1));
	}
	bool() {
		const byte = this.byte();
		if (byte > 1) throw new ProtocolError(`${byte} is no bool`);
		return byte === 1;
	}
	integer(size, signed) {
		const at = this.advance(size);
		const bits = size === 1 ? this.view.getUint8(at) : size === 2 ? this.view.getUint16(at, true) : this.view.getUint32(at, true);
		const spare = 32 - 8 * size;
		return signed ? bits << spare >> spare : bits;
	}
	integer64(signed) {
		const at = this.advance(8);
		return signed ? this.view.getBigInt64(at, true) : this.view.getBigUint64(at, true);
	}
	float(size) {
		const at = this.advance(size);
		return size === 4 ? this.view.getFloat32(at, true) : this.view.getFloat64(at, true);
	}
	uvarint() {
		for (let sum = 0, scale = 1, n = 0; n < 10; n++, scale *= 128) {
			const byte = this.byte();
			sum += (byte & 127) * scale;
			if (byte < 128 && sum <= Number.MAX_SAFE_INTEGER) return sum;
			if (byte < 128) break;
		}
		throw new ProtocolError("a number is over 53 bits");
	}
	varint() {
		const zigzag = this.uvarint();
		return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
	}
	/** Returns a view of the message, not a copy. */
	take(size) {
		const at = this.advance(size);
		return this.data.subarray(at, at + size);
	}
	bytes() {
		return this.take(this.uvarint());
	}
	string() {
		return decoder.decode(this.bytes());
	}
	/** Reads items, each of which takes at least a byte. */
	repeat(count, item) {
		if (count > this.left) throw new ProtocolError(`${count} items do not fit in ${this.left} bytes`);
		const items = [];
		while (items.length < count) items.push(item());
		return items;
	}
	list(item) {
		return this.repeat(this.uvarint(), item);
	}
};
/** Builds one message. */
var Writer = class {
	data = /* @__PURE__ */ new Uint8Array(64);
	view = new DataView(this.data.buffer);
	size = 0;
	/** Replaces data and view when they are full, so call it before reading either. */
	reserve(size) {
		if (this.size + size > this.data.length) {
			const grown = new Uint8Array(2 * (this.size + size));
			grown.set(this.data);
			this.data = grown;
			this.view = new DataView(grown.buffer);
		}
		this.size += size;
		return this.size - size;
	}
	finish() {
		return this.data.slice(0, this.size);
	}
	byte(byte) {
		const at = this.reserve(1);
		this.data[at] = byte;
		return this;
	}
	bool(value) {
		return this.byte(value ? 1 : 0);
	}
	integer(size, value) {
		for (let n = 0; n < size; n++) this.byte(value >> 8 * n);
		return this;
	}
	integer64(value) {
		const at = this.reserve(8);
		this.view.setBigUint64(at, value, true);
		return this;
	}
	float(size, value) {
		const at = this.reserve(size);
		if (size === 4) this.view.setFloat32(at, value, true);
		else this.view.setFloat64(at, value, true);
		return this;
	}
	uvarint(value) {
		if (!Number.isSafeInteger(value) || value < 0) throw new RangeError(`${value} is no whole number of up to 53 bits`);
		for (; value >= 128; value = Math.floor(value / 128)) this.byte(value % 128 + 128);
		return this.byte(value);
	}
	varint(value) {
		return this.uvarint(value < 0 ? -2 * value - 1 : 2 * value);
	}
	raw(bytes) {
		const at = this.reserve(bytes.length);
		this.data.set(bytes, at);
		return this;
	}
	bytes(bytes) {
		return this.uvarint(bytes.length).raw(bytes);
	}
	string(text) {
		return this.bytes(encoder.encode(text));
	}
	list(items, item) {
		this.uvarint(items.length);
		for (const value of items) item(value);
		return this;
	}
};
/** Reads a number that stands for one of some names, counting from 1. */
function readName(r, names, what) {
	const code = r.byte();
	const name = names[code - 1];
	if (name === void 0) throw new ProtocolError(`${code} is no ${what}`);
	return name;
}
// src/wire/call.ts
var kinds$3 = [
	"hello",
	"watch",
	"unwatch",
	"command",
	"request",
	"locate",
	"session command",
	"renew",
	"client hello",
	"watch with edits",
	"control",
	"inputs",
	"follow"
];
function encodeCall(call) {
	if ("client" in call) return new Writer().byte(kinds$3.indexOf("client hello") + 1).string(call.token).string(call.client).uvarint(call.since).finish();
	const kind = "session" in call ? "session command" : "edits" in call ? "watch with edits" : call.kind;
	const w = new Writer().byte(kinds$3.indexOf(kind) + 1);
	if ("session" in call) w.uvarint(call.session).uvarint(call.after);
	switch (call.kind) {
		case "hello":
		case "renew": return w.string(call.token).finish();
		case "watch": return w.string(call.sector).uvarint(call.resume).finish();
		case "unwatch": return w.string(call.sector).finish();
		case "control": return w.string(call.sector).bool(call.on).finish();
		case "follow": return w.bool(call.on).finish();
		case "inputs":
			w.string(call.sector).uvarint(call.stream).uvarint(call.type).uvarint(call.first);
			return w.list(call.inputs, ({ viewTime, value }) => w.uvarint(viewTime).bytes(value)).finish();
		case "command":
		case "request": return w.uvarint(call.id).string(call.sector).string(call.key).uvarint(call.type).bytes(call.value).finish();
		case "locate": return w.uvarint(call.id).string(call.key).finish();
	}
}
// src/wire/schema.ts
var kinds$2 = [
	"bool",
	"int8",
	"int16",
	"int32",
	"int64",
	"uint8",
	"uint16",
	"uint32",
	"uint64",
	"float32",
	"float64",
	"complex64",
	"complex128",
	"entity",
	"time",
	"string",
	"binary",
	"text",
	"array",
	"slice",
	"map",
	"pointer",
	"struct"
];
var maxNodes = 4096;
var maxHeight = 32;
/** Reports whether a schema is a struct with no fields, whose value takes no bytes when it stands alone. */
function isTag(schema) {
	return schema.kind === "struct" && schema.fields.length === 0;
}
function decodeSchema(bytes) {
	const r = new Reader(bytes);
	const count = r.uvarint();
	if (count > maxNodes) throw new ProtocolError(`a schema has ${count} nodes`);
	const nodes = Array.from({ length: count }, () => ({ kind: "bool" }));
	const nodeAt = (position) => {
		const node = nodes[position];
		if (!node) throw new ProtocolError(`a schema has no node ${position}`);
		return node;
	};
	for (const node of nodes) Object.assign(node, readNode(r, () => nodeAt(r.uvarint())));
	r.end();
	const heights = /* @__PURE__ */ new Map();
	for (const node of nodes) measure(node, heights, 0);
	return nodeAt(0);
}
function readNode(r, part) {
	const kind = readName(r, kinds$2, "kind of value");
	switch (kind) {
		case "array": return {
			kind,
			length: r.uvarint(),
			element: part()
		};
		case "slice":
		case "pointer": return {
			kind,
			element: part()
		};
		case "map": return {
			kind,
			key: part(),
			element: part()
		};
		case "struct": {
			const fields = r.list(() => ({
				name: r.string(),
				schema: part()
			}));
			if (new Set(fields.map((f) => f.name)).size < fields.length) throw new ProtocolError("a struct has a field twice");
			return {
				kind,
				fields
			};
		}
		default: return { kind };
	}
}
function partsOf(schema) {
	if (schema.kind === "struct") return schema.fields.map((f) => f.schema);
	if (schema.kind === "map") return [schema.key, schema.element];
	return "element" in schema ? [schema.element] : [];
}
/** Returns a node's height, and refuses one that contains itself. */
function measure(schema, heights, above) {
	if (schema.kind !== "struct" && schema.kind !== "array") return 0;
	let height = heights.get(schema);
	if (above + (height ?? 1) > maxHeight) throw new ProtocolError(`structs and arrays nest more than ${maxHeight} deep`);
	height ??= 1 + partsOf(schema).reduce((most, part) => Math.max(most, measure(part, heights, above + 1)), 0);
	heights.set(schema, height);
	return height;
}
// src/wire/value.ts
var nilSlice = Object.freeze([]);
var nilBytes = /* @__PURE__ */ new Uint8Array();
var nilMap = /* @__PURE__ */ new Map();
/** Lower than the format's limit, to stay within a browser's stack. */
var maxDepth$1 = 2e3;
var sizes = {
	int8: 1,
	int16: 2,
	int32: 4,
	uint8: 1,
	uint16: 2,
	uint32: 4,
	float32: 4,
	float64: 8,
	complex64: 4,
	complex128: 8
};
function isRecord(value) {
	return typeof value === "object" && value !== null;
}
/** Sets a field, even one named `__proto__`. */
function setField(struct, name, value) {
	if (name === "__proto__") Object.defineProperty(struct, name, {
		value,
		enumerable: true
	});
	else struct[name] = value;
}
/** Keys that differ in Go can be alike here, as two strings of invalid UTF-8 are. An edit counts the entries as they were sent. */
var sentEntries = /* @__PURE__ */ new WeakMap();
function mapOf(entries) {
	const map = new Map(entries);
	if (map.size < entries.length) sentEntries.set(map, entries);
	return map;
}
/** Returns what `mapOf` made a map from. */
function entriesOf(map) {
	return sentEntries.get(map) ?? [...map];
}
function readValue(r, schema, depth = 0) {
	if (depth > maxDepth$1) throw new ProtocolError(`a value nests more than ${maxDepth$1} deep`);
	switch (schema.kind) {
		case "bool": return r.bool();
		case "int8":
		case "int16":
		case "int32":
		case "uint8":
		case "uint16":
		case "uint32": return r.integer(sizes[schema.kind], schema.kind.startsWith("i"));
		case "int64":
		case "uint64": return r.integer64(schema.kind === "int64");
		case "float32":
		case "float64": return r.float(sizes[schema.kind]);
		case "complex64":
		case "complex128": return {
			re: r.float(sizes[schema.kind]),
			im: r.float(sizes[schema.kind])
		};
		case "entity": return Number(r.integer64(false));
		case "time": return {
			seconds: Number(r.integer64(true)),
			nanos: r.integer(4, false),
			offset: r.integer(4, true)
		};
		case "string":
		case "text": return r.string();
		case "binary": return new Uint8Array(r.bytes());
		case "pointer": return r.bool() ? readValue(r, schema.element, depth + 1) : null;
		case "array":
			if (schema.length === 0) r.byte();
			return r.repeat(schema.length, () => readValue(r, schema.element, depth + 1));
		case "slice": {
			const count = r.uvarint() - 1;
			if (schema.element.kind === "uint8") return count < 0 ? nilBytes : new Uint8Array(r.take(count));
			return count < 0 ? nilSlice : r.repeat(count, () => readValue(r, schema.element, depth + 1));
		}
		case "map": {
			const count = r.uvarint() - 1;
			if (count < 0) return nilMap;
			return mapOf(r.repeat(count, () => [readValue(r, schema.key, depth + 1), readValue(r, schema.element, depth + 1)]));
		}
		case "struct": {
			const struct = {};
			if (schema.fields.length === 0) r.byte();
			for (const field of schema.fields) setField(struct, field.name, readValue(r, field.schema, depth + 1));
			return struct;
		}
	}
}
/** Decodes a value that stands alone. */
function decodeValue(schema, bytes) {
	if (isTag(schema) && bytes.length === 0) return {};
	const r = new Reader(bytes);
	const value = readValue(r, schema);
	r.end();
	return value;
}
function wrongType(path, value, want) {
	return /* @__PURE__ */ new TypeError(`${path} must be ${want}, and is ${typeof value === "number" || typeof value === "bigint" ? String(value) : value === null ? "null" : typeof value}`);
}
function asInteger(value, bits, signed, path) {
	const n = typeof value === "number" && Number.isSafeInteger(value) ? BigInt(value) : value;
	if (typeof n === "bigint" && n === (signed ? BigInt.asIntN(bits, n) : BigInt.asUintN(bits, n))) return n;
	throw wrongType(path, value, `${signed ? "a signed" : "an unsigned"} integer of ${bits} bits`);
}
function asNumber(value, path) {
	if (typeof value !== "number") throw wrongType(path, value, "a number");
	return value;
}
function asRecord(value, path) {
	if (!isRecord(value)) throw wrongType(path, value, "an object");
	return value;
}
function compareBytes(a, b) {
	const at = a.findIndex((byte, n) => byte !== b[n]);
	return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? -1);
}
/** Throws a TypeError that names the path of whatever does not fit the schema. */
function writeValue(w, schema, value, path, depth = 0) {
	if (depth > maxDepth$1) throw new TypeError(`a value nests more than ${maxDepth$1} deep, or contains itself`);
	switch (schema.kind) {
		case "bool":
			if (typeof value !== "boolean") throw wrongType(path, value, "a boolean");
			return w.bool(value);
		case "int8":
		case "int16":
		case "int32":
		case "uint8":
		case "uint16":
		case "uint32": return w.integer(sizes[schema.kind], Number(asInteger(value, 8 * sizes[schema.kind], schema.kind.startsWith("i"), path)));
		case "int64":
		case "uint64": return w.integer64(asInteger(value, 64, schema.kind === "int64", path));
		case "entity": return w.integer64(asInteger(value, 53, false, path));
		case "float32":
		case "float64": return w.float(sizes[schema.kind], asNumber(value, path));
		case "complex64":
		case "complex128": {
			const { re, im } = asRecord(value, path);
			return w.float(sizes[schema.kind], asNumber(re, `${path}.re`)).float(sizes[schema.kind], asNumber(im, `${path}.im`));
		}
		case "time": {
			const time = asRecord(value, path);
			const nanos = Number(asInteger(time.nanos, 32, false, `${path}.nanos`));
			if (nanos >= 1e9) throw wrongType(`${path}.nanos`, nanos, "less than a second");
			w.integer64(asInteger(time.seconds, 64, true, `${path}.seconds`)).integer(4, nanos);
			return w.integer(4, Number(asInteger(time.offset, 32, true, `${path}.offset`)));
		}
		case "string":
		case "text":
			if (typeof value !== "string") throw wrongType(path, value, "a string");
			return w.string(value);
		case "binary":
			if (!ArrayBuffer.isView(value)) throw wrongType(path, value, "a Uint8Array");
			return w.bytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
		case "pointer": return value === null ? w.byte(0) : writeValue(w.byte(1), schema.element, value, path, depth + 1);
		case "array":
		case "slice": {
			if (!Array.isArray(value) && !(value instanceof Uint8Array)) throw wrongType(path, value, "an array");
			const items = value;
			if (schema.kind === "slice") w.uvarint(items === nilSlice || items === nilBytes ? 0 : items.length + 1);
			else if (items.length !== schema.length) throw wrongType(`${path}.length`, items.length, String(schema.length));
			else if (schema.length === 0) w.byte(0);
			for (let n = 0; n < items.length; n++) writeValue(w, schema.element, items[n], `${path}[${n}]`, depth + 1);
			return w;
		}
		case "map": {
			if (!(value instanceof Map)) throw wrongType(path, value, "a Map");
			const map = value;
			const entries = [...map].map(([key, item]) => ({
				key: writeValue(new Writer(), schema.key, key, `a key of ${path}`, depth + 1).finish(),
				item
			}));
			w.uvarint(map === nilMap ? 0 : map.size + 1);
			for (const { key, item } of entries.sort((a, b) => compareBytes(a.key, b.key))) writeValue(w.raw(key), schema.element, item, `an element of ${path}`, depth + 1);
			return w;
		}
		case "struct": {
			const struct = asRecord(value, path);
			for (const field of schema.fields) writeValue(w, field.schema, struct[field.name], `${path}.${field.name}`, depth + 1);
			return schema.fields.length === 0 ? w.byte(0) : w;
		}
	}
}
/** Encodes a value that stands alone. `name` starts the path in a TypeError. */
function encodeValue(schema, value, name = "the value") {
	return isTag(schema) ? /* @__PURE__ */ new Uint8Array() : writeValue(new Writer(), schema, value, name).finish();
}
/** Reports whether a value that fits its schema has an entity other than 0. */
function holdsEntity(schema, value) {
	switch (schema.kind) {
		case "entity": return Number(value) !== 0;
		case "pointer": return value !== null && holdsEntity(schema.element, value);
		case "array":
		case "slice": return value.some((item) => holdsEntity(schema.element, item));
		case "map": return [...value].some(([key, item]) => holdsEntity(schema.key, key) || holdsEntity(schema.element, item));
		case "struct": return isRecord(value) && schema.fields.some((field) => holdsEntity(field.schema, value[field.name]));
		default: return false;
	}
}
/** Compares two decoded values deeply. */
function equal(a, b) {
	if (Object.is(a, b)) return true;
	if (!isRecord(a) || !isRecord(b)) return false;
	if (a instanceof Map && b instanceof Map) return equal(entriesOf(a), entriesOf(b));
	if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, n) => equal(item, b[n]));
	const names = Object.keys(a);
	return names.length === Object.keys(b).length && names.every((name) => equal(a[name], b[name]));
}
// src/wire/edit.ts
/** Changes parts of a value. A struct has a change, or undefined, for each of its `parts`, and a pointer has one. The other containers have `steps`. */
var Edit = class {
	schema;
	parts;
	steps;
	constructor(schema, parts, steps = []) {
		this.schema = schema;
		this.parts = parts;
		this.steps = steps;
	}
};
var maxDepth = 64;
function isContainer(schema) {
	return "element" in schema && (schema.kind !== "array" || schema.length > 0);
}
function hasBit(mask, n) {
	return ((mask[n >> 3] ?? 0) >> (n & 7) & 1) === 1;
}
function readChange(r, schema, depth = 0) {
	if (schema.kind === "struct" && schema.fields.length > 0) {
		const mask = r.take(Math.ceil(schema.fields.length / 8));
		return new Edit(schema, schema.fields.map((field, n) => hasBit(mask, n) ? readChange(r, field.schema, depth) : void 0));
	}
	if (!isContainer(schema)) return readValue(r, schema);
	const count = r.uvarint();
	if (count === 0) return readValue(r, schema);
	if (depth >= maxDepth) throw new ProtocolError(`an edit reaches more than ${maxDepth} deep`);
	if (schema.kind !== "pointer") return new Edit(schema, [], r.repeat(count, () => readStep(r, schema, depth + 1)));
	if (count > 1) throw new ProtocolError(`the change to a pointer starts with ${count}`);
	return new Edit(schema, [readChange(r, schema.element, depth + 1)]);
}
function readStep(r, schema, depth) {
	const keep = r.uvarint();
	const code = r.uvarint();
	const count = Math.floor(code / 4);
	const element = () => readValue(r, schema.element);
	switch (code % 4) {
		case 0: return {
			keep,
			remove: count
		};
		case 1: return {
			keep,
			insert: r.repeat(count, schema.kind === "map" ? () => [readValue(r, schema.key), element()] : element)
		};
		case 2: return {
			keep,
			change: r.repeat(count, () => readChange(r, schema.element, depth))
		};
		default: throw new ProtocolError("3 is no action of an edit");
	}
}
/** Returns the changed value. It never writes to `old`, and shares with it every part that is unchanged. */
function applyChange(old, change) {
	if (!(change instanceof Edit)) return change;
	const { schema, parts, steps } = change;
	if (schema.kind === "pointer" && old !== void 0) return applyChange(old, parts[0]);
	if (!isRecord(old)) throw new ProtocolError("an edit is for a value that is not there");
	if (schema.kind === "struct") {
		const struct = {};
		for (const [n, { name }] of schema.fields.entries()) setField(struct, name, parts[n] === void 0 ? old[name] : applyChange(old[name], parts[n]));
		return struct;
	}
	if (old instanceof Map) return mapOf(applySteps(entriesOf(old), steps, ([key, item], part) => [key, applyChange(item, part)]));
	const before = old;
	const items = applySteps(before, steps, applyChange);
	if (schema.kind === "array" && items.length !== before.length) throw new ProtocolError("an edit changes the length of an array");
	return old instanceof Uint8Array ? new Uint8Array(items) : items;
}
function applySteps(old, steps, apply) {
	const items = [];
	let at = 0;
	const next = () => {
		if (at >= old.length) throw new ProtocolError("an edit goes past the last element");
		return old[at++];
	};
	for (const step of steps) {
		for (let n = 0; n < step.keep; n++) items.push(next());
		if ("remove" in step) for (let n = 0; n < step.remove; n++) next();
		else if ("insert" in step) for (const item of step.insert) items.push(item);
		else for (const change of step.change) items.push(apply(next(), change));
	}
	while (at < old.length) items.push(next());
	return items;
}
// src/wire/edges.ts
function readEdges(r, schema) {
	const edge = () => ({
		target: r.uvarint(),
		value: isTag(schema) ? {} : readValue(r, schema)
	});
	const count = r.uvarint();
	if (count > 0) return r.repeat(count, edge);
	return {
		removed: r.list(() => r.uvarint()),
		changed: r.list(() => [r.uvarint(), readChange(r, schema)]),
		added: r.list(() => [r.uvarint(), edge()])
	};
}
/** Returns the edited edges, less those whose targets are not `alive`. It never writes to `old`, and shares with it every edge that is unchanged. */
function applyEdgeEdit(old, edit, alive) {
	if (!old) throw new ProtocolError("an edit is for a source that has no edges");
	const removed = /* @__PURE__ */ new Set([...edit.removed, ...edit.added.map(([, edge]) => edge.target)]);
	const changed = new Map(edit.changed);
	const addedBefore = new Map(edit.added.map(([before]) => [before, []]));
	for (const [before, edge] of edit.added) addedBefore.get(before)?.push(edge);
	const edges = [];
	const addBefore = (target) => {
		for (const edge of addedBefore.get(target) ?? []) edges.push(edge);
		addedBefore.delete(target);
	};
	for (const edge of old) {
		const { target } = edge;
		if (removed.has(target) || !alive(target)) continue;
		if (addedBefore.has(target)) addBefore(target);
		edges.push(changed.has(target) ? {
			target,
			value: applyChange(edge.value, changed.get(target))
		} : edge);
		changed.delete(target);
	}
	addBefore(0);
	if (changed.size + addedBefore.size > 0) throw new ProtocolError("an edit names an edge that its source does not have");
	return edges;
}
// src/wire/rotation.ts
var axes = [
	"X",
	"Y",
	"Z",
	"W"
];
/** How far from 1 the length of a rotation may have been before it was rounded. */
var lengthSlack = 1e-6;
/** Reports whether a schema is a struct of the floats X, Y, Z and W. */
function isQuaternion(schema) {
	return schema.kind === "struct" && schema.fields.length === axes.length && schema.fields.every((f, n) => f.name === axes[n] && f.schema.kind.startsWith("float"));
}
/** Rounding takes a quaternion off unit length, and it then stretches what it turns. This scales it back, with the bits that the Go client gets. */
var RotationCodec = class {
	leaves;
	/** The next patch applies to the numbers as they were sent. */
	sent = /* @__PURE__ */ new WeakMap();
	constructor(leaves) {
		this.leaves = leaves;
	}
	/** Returns what `normalize` made a value from, if it did. */
	asSent(value) {
		return this.sent.get(value);
	}
	/** Returns a value at unit length, if rounding can have made it of a rotation. That changes its length by one step at most. */
	normalize(value) {
		const q = value;
		const step = this.leaves.reduce((most, leaf) => Math.max(most, leaf.step), 0);
		const length = Math.sqrt(q.X * q.X + q.Y * q.Y + q.Z * q.Z + q.W * q.W);
		if (!(step > 0 && length > 0 && Math.abs(length - 1) <= step + lengthSlack)) return value;
		const scale = (x, n) => this.leaves[n]?.schema.kind === "float32" ? Math.fround(x / length) : x / length;
		const unit = {
			X: scale(q.X, 0),
			Y: scale(q.Y, 1),
			Z: scale(q.Z, 2),
			W: scale(q.W, 3)
		};
		this.sent.set(unit, q);
		return unit;
	}
};
// src/wire/patch.ts
var maxFlattened = 16;
var maxParts = 4096;
function flatten(root) {
	const leaves = [];
	let visited = 0;
	const visit = (schema) => {
		if (++visited > maxParts) throw new ProtocolError(`a type has more than ${maxParts} parts`);
		const first = leaves.length;
		if (schema.kind === "struct") {
			const layout = {
				parts: schema.fields.map((f) => [f.name, visit(f.schema)]),
				first,
				end: leaves.length
			};
			return isQuaternion(schema) ? {
				...layout,
				rotation: new RotationCodec(leaves.slice(first))
			} : layout;
		}
		if (schema.kind === "array" && schema.length <= maxFlattened) return {
			parts: Array.from({ length: schema.length }, (_, n) => [String(n), visit(schema.element)]),
			array: true,
			first,
			end: leaves.length
		};
		return {
			first,
			end: leaves.push({
				schema,
				step: 0
			})
		};
	};
	return {
		layout: visit(root),
		leaves
	};
}
function readPatch(r, leaves) {
	const first = r.take(Math.ceil(leaves.length / 8));
	const edit = first.every((byte) => byte === 0) && leaves.some((leaf) => isContainer(leaf.schema));
	const mask = edit ? r.take(first.length) : first;
	return leaves.map((leaf, n) => {
		if (!hasBit(mask, n)) return void 0;
		return edit && isContainer(leaf.schema) ? readChange(r, leaf.schema) : readLeaf(r, leaf);
	});
}
function readLeaf(r, { schema, step }) {
	const code = step === 0 ? 1 : r.uvarint();
	if (code === 1) return readValue(r, schema);
	const zigzag = Math.floor(code / 2);
	const value = (zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2) * step;
	return schema.kind === "float32" ? Math.fround(value) : value;
}
/** Returns the patched value. It never writes to `old`, and shares with it every part that is unchanged. */
function applyPatch(layout, old, patch) {
	let touched = old === void 0;
	for (let n = layout.first; n < layout.end && !touched; n++) touched = patch[n] !== void 0;
	if (!touched) return old;
	if (!layout.parts) {
		const value = patch[layout.first];
		if (value === void 0) throw new ProtocolError("a new value lacks a field");
		if (value instanceof Edit) return applyChange(old, value);
		return equal(old, value) ? old : value;
	}
	const before = isRecord(old) ? layout.rotation?.asSent(old) ?? old : void 0;
	const next = layout.array ? [] : {};
	let same = before !== void 0;
	for (const [name, part] of layout.parts) {
		const value = applyPatch(part, before?.[name], patch);
		same &&= Object.is(value, before?.[name]);
		setField(next, name, value);
	}
	return same ? old : layout.rotation?.normalize(next) ?? next;
}
// src/wire/manifest.ts
var kinds$1 = [
	"component",
	"relation",
	"resource",
	"key",
	"event",
	"command",
	"request",
	"input"
];
/** Returns the 64-bit FNV-1a of a kind's byte and a schema's bytes, as 16 hex digits. */
function fingerprint(kind, schema) {
	let hash = 14695981039346656037n;
	for (const byte of [kinds$1.indexOf(kind) + 1, ...schema]) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 1099511628211n);
	return hash.toString(16).padStart(16, "0");
}
/** Returns a type whose leaves have no steps. */
function wireType(kind, name, schemaBytes) {
	const schema = decodeSchema(schemaBytes);
	const parts = kind === "component" || kind === "resource" || kind === "key" ? flatten(schema) : {
		leaves: [],
		layout: {
			first: 0,
			end: 0
		}
	};
	return {
		kind,
		name,
		fingerprint: fingerprint(kind, schemaBytes),
		schema,
		...parts
	};
}
function readType(r) {
	const type = wireType(readName(r, kinds$1, "kind of type"), r.string(), r.bytes());
	r.list(() => {
		const leaf = type.leaves[r.uvarint()];
		if (!leaf?.schema.kind.startsWith("float")) throw new ProtocolError(`${type.name} has a step for what is no float`);
		leaf.step = r.float(8);
	});
	return type;
}
// src/wire/frame.ts
var moveKinds = [
	"left",
	"arrived",
	"delivered",
	"returned"
];
var generations$1 = 2 ** 21;
function indexOf(entity) {
	return Math.floor(entity / generations$1);
}
function readIndexed(r, item) {
	let index = 0;
	return r.list(() => {
		index += r.uvarint();
		if (index >= 2 ** 32) throw new ProtocolError(`${index} is no index`);
		return item(index);
	});
}
function readTypeOf(r, manifest, ...kinds) {
	const position = r.uvarint();
	const type = manifest[position];
	if (!type || !kinds.includes(type.kind)) throw new ProtocolError(`type ${position} is no ${kinds.join(" or ")}`);
	return type;
}
/** The event with no name carries one whose type the manifest leaves out: its name, its schema and its value. */
var isEnvelope = (type) => type.kind === "event" && type.name === "";
function readEvent(r, manifest) {
	const number = r.uvarint();
	const listed = readTypeOf(r, manifest, "event");
	if (!isEnvelope(listed)) return {
		number,
		type: listed,
		value: decodeValue(listed.schema, r.bytes())
	};
	const envelope = new Reader(r.bytes());
	const type = wireType("event", envelope.string(), envelope.bytes());
	const value = decodeValue(type.schema, envelope.bytes());
	envelope.end();
	return {
		number,
		type,
		value
	};
}
function readFrame(r, manifest) {
	const sector = r.string();
	const flags = r.byte();
	const head = {
		sector,
		snapshot: (flags & 1) !== 0,
		gap: (flags & 2) !== 0,
		tick: r.uvarint(),
		time: r.uvarint(),
		lastEvent: r.uvarint()
	};
	const events = r.list(() => readEvent(r, manifest));
	const moves = r.list(() => ({
		kind: readName(r, moveKinds, "kind of move"),
		entity: r.uvarint(),
		other: r.string(),
		there: r.uvarint()
	}));
	const gone = readIndexed(r, (index) => index);
	const born = readIndexed(r, (index) => {
		const generation = r.uvarint();
		if (index === 0 || generation >= generations$1) throw new ProtocolError(`no entity has index ${index} and generation ${generation}`);
		return index * generations$1 + generation;
	});
	const sections = [];
	while (r.left > 0) sections.push(readSection(r, manifest));
	return {
		kind: "frame",
		...head,
		events,
		moves,
		gone,
		born,
		sections
	};
}
function readSection(r, manifest) {
	const type = readTypeOf(r, manifest, "component", "relation", "resource", "key");
	const lost = readIndexed(r, (index) => index);
	if (type.kind !== "relation") return {
		type,
		lost,
		edges: [],
		patches: readIndexed(r, (index) => [index, readPatch(r, type.leaves)])
	};
	return {
		type,
		lost,
		patches: [],
		edges: readIndexed(r, (index) => [index, readEdges(r, type.schema)])
	};
}
// src/wire/controlled.ts
var statuses$1 = [
	"none",
	"here",
	"left"
];
/** The first byte of a frame message. */
var frameByte = 2;
function readExactValue(r, manifest) {
	const position = r.uvarint();
	const type = manifest[position];
	if (type?.kind !== "component") throw new ProtocolError(`type ${position} is no component`);
	return {
		type,
		value: decodeValue(type.schema, r.bytes())
	};
}
function readState(r, sector, manifest) {
	const code = r.byte();
	const status = statuses$1[code];
	if (!status) throw new ProtocolError(`${code} is no status of control`);
	const state = {
		kind: "controlled",
		sector,
		status,
		stepHash: r.uvarint(),
		tick: r.uvarint(),
		time: r.uvarint(),
		stream: r.uvarint(),
		consumed: r.uvarint(),
		to: r.string(),
		entity: r.uvarint(),
		slack: r.varint(),
		stopped: r.bool(),
		values: r.list(() => readExactValue(r, manifest)),
		emitted: r.list(() => ({
			input: r.uvarint(),
			position: r.uvarint()
		})),
		spawned: r.list(() => ({
			input: r.uvarint(),
			entity: r.uvarint()
		}))
	};
	r.end();
	if (status === "left" !== (state.to !== "") || status === "here" !== (state.entity !== 0)) throw new ProtocolError(`a state has the status ${status}, the sector "${state.to}" and the entity ${state.entity}`);
	return state;
}
function readControlled(r, manifest) {
	const sector = r.string();
	const state = readState(new Reader(r.bytes()), sector, manifest);
	const hasFrame = r.left > 0;
	if (hasFrame && r.byte() !== frameByte) throw new ProtocolError("a state is followed by what is no frame");
	const frame = hasFrame ? readFrame(r, manifest) : void 0;
	if (frame && frame.sector !== sector) throw new ProtocolError(`a state of "${sector}" has a frame of "${frame.sector}"`);
	if (state.emitted.some(({ position }) => !frame?.events[position])) throw new ProtocolError("a state names an event that its frame lacks");
	return frame ? {
		...state,
		frame
	} : state;
}
// src/wire/followed.ts
function readFollowed(outer) {
	const sector = outer.string();
	const r = new Reader(outer.bytes());
	const places = () => r.list(() => ({
		sector: r.string(),
		entity: r.uvarint()
	}));
	const size = () => {
		const value = r.float(8);
		if (!(value >= 0 && value < 1e400)) throw new ProtocolError(`a map has the size ${value}`);
		return value;
	};
	const outlook = {
		isCell: r.bool(),
		period: [
			size(),
			size(),
			size()
		],
		avatar: r.uvarint(),
		needs: r.list(() => r.string()),
		neighbours: places(),
		arrivals: r.list(() => ({
			entity: r.uvarint(),
			former: places()
		}))
	};
	r.end();
	return {
		kind: "followed",
		sector,
		outlook,
		rest: outer.take(outer.left)
	};
}
// src/wire/message.ts
/** Names this version of the protocol to a WebSocket. */
var subprotocol = "orrery.1";
var kinds = [
	"welcome",
	"frame",
	"result",
	"answer",
	"unwatched",
	"heartbeat",
	"roles",
	"login",
	"part",
	"expiring",
	"controlled",
	"avatar",
	"followed"
];
var statuses = [
	"applied",
	"rejected",
	"failed",
	"unknown",
	"moved",
	"unavailable",
	"stale"
];
/** Decodes a whole message or throws a ProtocolError. Only a frame or a state needs the manifest. */
function decodeMessage(bytes, manifest = []) {
	const r = new Reader(bytes);
	const message = readMessage(r, manifest);
	r.end();
	return message;
}
/** Decodes the frame or the state that comes with an outlook, if any does, or throws a ProtocolError. */
function decodeRest({ sector, rest }, manifest) {
	if (rest.length === 0) return void 0;
	const message = decodeMessage(rest, manifest);
	if (message.kind !== "frame" && message.kind !== "controlled") throw new ProtocolError("an outlook is followed by what is no frame or state");
	if (message.sector !== sector) throw new ProtocolError(`an outlook of "${sector}" has a message of "${message.sector}"`);
	return message;
}
function readMessage(r, manifest) {
	const strings = () => r.list(() => r.string());
	const kind = readName(r, kinds, "message");
	switch (kind) {
		case "welcome": return {
			kind,
			player: r.string(),
			roles: strings(),
			tickNanos: r.uvarint(),
			clockMicros: r.uvarint(),
			sectors: strings(),
			surfaces: r.list(() => ({
				name: r.string(),
				layout: r.string()
			})),
			manifest: r.list(() => readType(r))
		};
		case "frame": return readFrame(r, manifest);
		case "controlled": return readControlled(r, manifest);
		case "avatar": return {
			kind,
			sector: r.string(),
			key: r.string()
		};
		case "followed": return readFollowed(r);
		case "result":
		case "answer": {
			const outcome = {
				kind,
				id: r.uvarint(),
				status: readName(r, statuses, "status"),
				reason: r.string()
			};
			return r.bool() ? {
				...outcome,
				payload: {
					schema: r.bytes(),
					value: r.bytes()
				}
			} : outcome;
		}
		case "unwatched": return {
			kind,
			sector: r.string(),
			again: r.bool(),
			reason: r.string()
		};
		case "heartbeat":
		case "expiring": return { kind };
		case "login": return {
			kind,
			since: r.uvarint()
		};
		case "part": return {
			kind,
			last: r.bool(),
			piece: r.bytes()
		};
		case "roles": return {
			kind,
			roles: strings()
		};
	}
}
// src/connection.ts
var defaultTiming = {
	minBackoff: 100,
	maxBackoff: 1e4,
	handshake: 1e4,
	silence: 5e3
};
/** Returns the pause before an attempt, counting from 0. */
function backoff({ minBackoff, maxBackoff }, attempt) {
	return Math.min(maxBackoff, minBackoff * 2 ** attempt) * (1 - Math.random() / 2);
}
var fatalCodes = {
	4e3: {
		status: "outdated",
		reason: "the server speaks another version of the protocol"
	},
	4001: {
		status: "unauthorized",
		reason: "not authenticated"
	},
	4002: {
		status: "removed",
		reason: ""
	},
	4003: {
		status: "protocol",
		reason: "the server could not read a message"
	}
};
/** Keeps a socket open, and hands on what it decodes. The receiver calls `opened` once it accepts the welcome. */
var Connection = class {
	options;
	receive;
	state = {
		status: "connecting",
		reason: ""
	};
	manifest = [];
	/** The message that brought the manifest. */
	welcome = /* @__PURE__ */ new Uint8Array();
	changes = new Listeners();
	timing;
	dial;
	/** The URL without its query, which may hold a secret. */
	address;
	socket;
	/** Is the watchdog while there is a socket, and the back-off otherwise. */
	timer;
	/** Rises whenever an attempt is given up, so that its callbacks know to do nothing. */
	epoch = 0;
	failures = 0;
	openedAt = 1e400;
	/** Makes a guest with no token the same player on each connection. */
	secret = randomSecret();
	/** When the server says that this client first logged in, or 0. */
	since = 0;
	/** What has come of a message that is sent in parts. */
	pieces = [];
	constructor(options, receive) {
		this.options = options;
		this.receive = receive;
		this.timing = {
			...defaultTiming,
			...options.timing
		};
		const url = new URL(options.url, typeof location === "undefined" ? void 0 : location.href).href.replace(/^http/, "ws").replace(/#.*/, "");
		if (!/^wss?:/.test(url)) throw new TypeError(`orrery: ${url} is no WebSocket address`);
		const Socket = options.WebSocket ?? (typeof WebSocket === "undefined" ? void 0 : WebSocket);
		if (!Socket) throw new TypeError("orrery: there is no global WebSocket; give one in the options");
		this.address = url.replace(/\?.*/, "");
		this.dial = () => new Socket(url, subprotocol);
		this.connect();
	}
	get ended() {
		return ![
			"connecting",
			"open",
			"reconnecting"
		].includes(this.state.status);
	}
	/** Drops the message unless the connection is open. */
	send(call) {
		if (this.state.status === "open") this.socket?.send(encodeCall(call));
	}
	opened() {
		this.openedAt = performance.now();
		this.setState({
			status: "open",
			reason: ""
		});
	}
	/** Ends the connection for good. */
	stop(state) {
		if (this.ended) return;
		this.disconnect();
		this.setState(state);
	}
	async connect() {
		const epoch = this.epoch;
		const current = () => epoch === this.epoch;
		this.after(this.timing.handshake, () => {
			this.retry("the server did not answer");
		});
		try {
			const { token: source = "" } = this.options;
			const token = await (typeof source === "string" ? source : source());
			if (!current()) return;
			const socket = this.socket = this.dial();
			socket.binaryType = "arraybuffer";
			socket.onopen = () => {
				if (current()) socket.send(encodeCall({
					kind: "hello",
					token,
					client: this.secret,
					since: this.since
				}));
			};
			socket.onmessage = ({ data }) => {
				if (current()) this.read(data);
			};
			socket.onerror = () => void 0;
			socket.onclose = ({ code, reason }) => {
				if (current()) this.closed(code, reason);
			};
		} catch (error) {
			if (current()) this.retry(error instanceof Error ? error.message : String(error));
		}
	}
	read(data) {
		try {
			if (typeof data === "string") throw new ProtocolError("a message is text");
			const [message, bytes] = this.assemble(new Uint8Array(data));
			const open = this.state.status === "open";
			if (!open && message?.kind === "heartbeat") return;
			this.resetWatchdog();
			if (!message) return;
			if (open === (message.kind === "welcome")) throw new ProtocolError("the welcome must come first, and once");
			if (message.kind === "welcome") {
				this.manifest = message.manifest;
				this.welcome = bytes;
			}
			if (message.kind === "login") this.since ||= message.since;
			if (message.kind === "expiring") this.renew();
			this.receive(message, bytes);
		} catch (error) {
			if (!(error instanceof ProtocolError)) throw error;
			this.stop({
				status: "protocol",
				reason: `cannot read the server's message: ${error.message}`
			});
		}
	}
	/** Returns a whole message and its bytes, or no message while parts of it are to come. */
	assemble(received) {
		const message = decodeMessage(received, this.manifest);
		if (message.kind !== "part") {
			if (this.pieces.length > 0) throw new ProtocolError("a message comes between the parts of another");
			return [message, received];
		}
		this.pieces.push(message.piece);
		if (!message.last) return [void 0, received];
		const bytes = new Uint8Array(this.pieces.reduce((size, piece) => size + piece.length, 0));
		let offset = 0;
		for (const piece of this.pieces.splice(0)) {
			bytes.set(piece, offset);
			offset += piece.length;
		}
		const whole = decodeMessage(bytes, this.manifest);
		if (whole.kind === "part") throw new ProtocolError("a part holds another");
		return [whole, bytes];
	}
	/**
	* Sets the watchdog. It waits in two steps: when a page that was frozen or busy runs again, an overdue timer may
	* fire ahead of the messages that have come meanwhile, and the second step gives them their turn.
	*/
	resetWatchdog() {
		const grace = this.timing.silence / 5;
		this.after(this.timing.silence - grace, () => {
			this.after(grace, () => {
				this.retry("the server has gone silent");
			});
		});
	}
	/** Sends a fresh token. The server says when, as a hidden tab's timers may be a minute late. */
	async renew() {
		const { epoch, options: { token: source } } = this;
		if (typeof source !== "function") return;
		try {
			const token = await source();
			if (epoch === this.epoch) this.send({
				kind: "renew",
				token
			});
		} catch {}
	}
	closed(code, reason) {
		const fatal = fatalCodes[code];
		if (fatal) this.stop({
			status: fatal.status,
			reason: reason || fatal.reason
		});
		else this.retry(reason || (this.state.status === "open" ? "the connection broke" : `cannot connect to ${this.address}`));
	}
	retry(reason) {
		if (performance.now() - this.openedAt > this.timing.maxBackoff) this.failures = 0;
		this.openedAt = 1e400;
		this.disconnect();
		this.after(backoff(this.timing, this.failures++), () => void this.connect());
		this.setState({
			status: "reconnecting",
			reason
		});
	}
	disconnect() {
		this.epoch++;
		this.pieces = [];
		clearTimeout(this.timer);
		this.socket?.close();
		this.socket = void 0;
	}
	after(delay, action) {
		clearTimeout(this.timer);
		this.timer = setTimeout(action, delay);
	}
	setState(state) {
		if (state.status === this.state.status && state.reason === this.state.reason) return;
		this.state = state;
		this.changes.emit(state);
	}
};
// src/ids.ts
/**
* Issues the ids of a client's calls. An id is the server's time in microseconds, so that a sector can tell when its
* result is old. The client reads that time from the welcome, and counts on with its monotonic clock.
*/
var Ids = class {
	/** Is random, and sets the ids apart from those of the player's other tabs and devices. */
	session = randomSession();
	last = 0;
	/** What the server's clock was at a moment, and the page's monotonic one then. */
	synced = {
		clock: 0,
		monotonic: 0
	};
	setClock(clock) {
		this.synced = {
			clock,
			monotonic: performance.now()
		};
	}
	/** Has all further ids be higher than one, and count on from there. */
	skipPast(id) {
		if (id > this.next()) this.setClock(id + 1);
	}
	next() {
		const elapsed = Math.floor((performance.now() - this.synced.monotonic) * 1e3);
		this.last = Math.max(this.last + 1, this.synced.clock + elapsed);
		return this.last;
	}
};
/** Returns a number from 1 to 2⁵². */
function randomSession() {
	const [high = 0, low = 0] = crypto.getRandomValues(/* @__PURE__ */ new Uint32Array(2));
	return (high >>> 12) * 2 ** 32 + low + 1;
}
// src/sequencer.ts
/** So many commands may be in flight. With more, a sector could forget a result that a broken connection has lost. */
var maxInFlight = 256;
/** The window just after a key has moved. */
var minWindow = 4;
/** Only so many of the oldest commands are considered for sending, which bounds the work for each outcome. */
var maxConsidered = 4 * maxInFlight;
/** The sectors of so many keys are kept. */
var maxKeySectors = 4096;
/**
* Decides when a command may be sent. The Go client's sequencer.go does the same.
*
* Commands to one sector are pipelined: each names the one before it, and the sector runs none out of turn. No sector
* can check on another, and a command with a key may be redirected to any. So until such a command has its outcome, later
* ones are sent only if they are for the same sector, and otherwise wait in the client.
*/
var Sequencer = class {
	send;
	/** Oldest first. */
	commands = /* @__PURE__ */ new Set();
	/** The sector that last ran a command for each key, until there are no more commands. */
	keySectors = /* @__PURE__ */ new Map();
	/**
	* How many commands may follow one with a key. If the key has moved they all come back, having used up the connection's
	* rate. So it shrinks at a move, and grows by one with each final outcome.
	*/
	window = maxInFlight;
	/** `send` may decline, and leaves the command not in flight then. */
	constructor(send) {
		this.send = send;
	}
	add(command) {
		const needsLocate = command.sector === "" && !this.canRoute(command.key);
		this.commands.add(command);
		if (needsLocate) this.locate(command);
	}
	delete(command) {
		this.commands.delete(command);
	}
	/** Notes that a command has had its final outcome in a sector that exists. */
	recordOutcome({ key, sector }) {
		this.window = Math.min(this.window + 1, maxInFlight);
		if (this.keySectors.size === maxKeySectors) this.keySectors.clear();
		if (key && sector) this.keySectors.set(key, sector);
	}
	/** Notes that a call's subject has left its sector. Any other key there may be part of the same tree. */
	recordMove({ key, sector }) {
		if (!key) return;
		this.window = minWindow;
		for (const [other, known] of this.keySectors) if (known === sector) this.keySectors.delete(other);
	}
	/** Sends every command whose turn has come. */
	sendCommands() {
		if (this.commands.size === 0) this.keySectors.clear();
		const lastSent = /* @__PURE__ */ new Map();
		let keyedSector = "";
		let followers = 0;
		let inFlight = 0;
		let considered = 0;
		for (const command of this.commands) {
			if (inFlight === maxInFlight || considered === maxConsidered) return;
			considered++;
			if (command.id === 0 && !command.pinned) command.sector = this.keySectors.get(command.key) ?? command.sector;
			const { key, sector } = command;
			if (sector === "") {
				this.locate(command);
				return;
			}
			if (keyedSector && (keyedSector !== sector || followers === this.window)) return;
			const before = lastSent.get(sector);
			const mayBeFollowed = before !== null && this.sendBehind(before, command);
			lastSent.set(sector, mayBeFollowed ? command : null);
			if (command.inFlight) inFlight++;
			if (keyedSector) followers++;
			else if (key) keyedSector = sector;
		}
	}
	/** Whether a command that is listed has shown, or will show, where a key is. */
	canRoute(key) {
		if (this.keySectors.has(key) || this.commands.size >= maxConsidered) return true;
		for (const command of this.commands) if (command.key === key) return true;
		return false;
	}
	/** Asks where a command's key is. It may do so once ahead of the command's turn, and then not until that has come. */
	locate(command) {
		const [first] = this.commands;
		const early = command !== first;
		if (command.inFlight || early && command.locatedEarly) return;
		command.locatedEarly = early;
		this.send(command);
	}
	/** Sends a command unless it is in flight, and returns whether another may be sent behind it. */
	sendBehind(before, command) {
		if (!command.inFlight && (!before || before.sendNumber > command.sendNumber)) {
			command.after = before?.id ?? 0;
			this.send(command);
		}
		return command.inFlight && command.failures === 0 && (!before || command.after === before.id);
	}
};
// src/calls.ts
/** Says why a command, request or locate did not succeed. */
var CallError = class extends Error {
	status;
	reason;
	name = "CallError";
	constructor(status, reason) {
		super(status === "moved" ? `the subject has moved to ${reason}, and the value holds an entity of the sector that it left` : reason || status);
		this.status = status;
		this.reason = reason;
	}
};
/** Returns why the server's manifest does not have a type as the client knows it, or undefined if it does. */
function mismatch(manifest, want) {
	const have = manifest.find((type) => type.kind === want.kind && type.name === want.name);
	if (have?.fingerprint === want.fingerprint) return void 0;
	return `the ${want.kind} ${want.name} ${have ? "has changed" : "is missing"} on the server`;
}
/** The largest value that a server takes, in bytes. */
var maxValue = 65536;
/** How many milliseconds a call waits for the view to show the avatar, and to show where that has gone. */
var avatarWait = 3e4;
var crossingWait = 5e3;
/** The commands, requests and locates that have no final outcome yet. */
var Calls = class {
	connection;
	ids = new Ids();
	pending = /* @__PURE__ */ new Set();
	/** Has the calls that have been sent on this connection and not answered. */
	inFlight = /* @__PURE__ */ new Map();
	sequencer = new Sequencer((call) => {
		this.send(call);
	});
	sends = 0;
	constructor(connection) {
		this.connection = connection;
	}
	start(spec) {
		return new Promise((resolve, reject) => {
			const abort = () => {
				this.abandon(call, "the caller gave up");
				this.dispatch(call);
			};
			const complete = (result) => {
				clearTimeout(call.timer);
				clearTimeout(call.held);
				spec.signal?.removeEventListener("abort", abort);
				this.pending.delete(call);
				this.sequencer.delete(call);
				this.inFlight.delete(call.id);
				if (result instanceof Error) reject(result);
				else resolve(result);
			};
			const call = {
				spec,
				complete,
				key: spec.key,
				sector: spec.sector || (spec.seenIn ?? ""),
				sectorConfirmed: spec.sector === "",
				id: 0,
				after: 0,
				pinned: false,
				locatedEarly: false,
				inFlight: false,
				sendNumber: 0,
				timesSent: 0,
				failures: 0
			};
			this.pending.add(call);
			if (spec.follow && spec.key === "") this.hold(call, avatarWait, new CallError("cancelled", "the view has no avatar"));
			spec.signal?.addEventListener("abort", abort);
			if (spec.signal?.aborted) abort();
			else if (this.connection.ended) this.abandon(call, `the connection is ${this.connection.state.status}`);
			else this.enqueue(call);
		});
	}
	/** Starts every call afresh on a new connection. */
	resend() {
		this.inFlight.clear();
		for (const call of this.pending) {
			clearTimeout(call.timer);
			Object.assign(call, {
				timer: void 0,
				locatedEarly: false,
				inFlight: false,
				sendNumber: 0,
				failures: 0
			});
			this.prepare(call);
		}
		this.sequencer.sendCommands();
		for (const call of this.pending) if (!isCommand(call)) this.send(call);
	}
	/** Sends on the calls that have waited for the view to show where the avatar is. */
	readdress() {
		for (const call of [...this.pending].filter(({ held }) => held !== void 0)) {
			try {
				const target = call.spec.follow?.();
				if (!target) continue;
				clearTimeout(call.held);
				delete call.bytes;
				Object.assign(call, {
					spec: {
						...call.spec,
						...target
					},
					key: target.key,
					held: void 0
				});
				routeTo(call, target.sector);
				this.prepare(call);
			} catch (error) {
				call.complete(call.sector === "" ? error : new CallError("moved", call.sector));
			}
			this.dispatch(call);
		}
	}
	hold(call, wait, otherwise) {
		call.held = setTimeout(() => {
			call.complete(otherwise);
			this.dispatch(call);
		}, wait);
	}
	/** Gives up everything, or only the commands that a sector may have applied. */
	abandonAll(reason, which) {
		for (const call of this.pending) if (which === "all" || inDoubt(call)) this.abandon(call, reason);
	}
	abandon(call, reason) {
		call.complete(new CallError(inDoubt(call) ? "unknown" : "cancelled", reason));
	}
	get open() {
		return this.connection.state.status === "open";
	}
	enqueue(call) {
		this.prepare(call);
		if (!this.pending.has(call)) return;
		if (isCommand(call)) this.sequencer.add(call);
		this.dispatch(call);
	}
	/** Checks a call against the open connection's manifest, and encodes its value. Either may end it. */
	prepare(call) {
		const { type } = call.spec;
		if (!type || !this.open) return;
		const { manifest } = this.connection;
		const reason = mismatch(manifest, type);
		if (reason) {
			this.connection.stop({
				status: "outdated",
				reason
			});
			return;
		}
		const schema = manifest[positionOf(manifest, type)]?.schema;
		try {
			if (schema && !call.bytes && call.held === void 0) Object.assign(call, encode(call.spec, type.name, schema));
		} catch (error) {
			call.complete(error);
		}
	}
	/** Sends a request or a locate at once, and a command when its turn has come. */
	dispatch(call) {
		if (!this.open) return;
		if (isCommand(call)) this.sequencer.sendCommands();
		else this.send(call);
	}
	/** Sends a call, unless it is in flight, is backing off, has been given up, or has no connection to go on. */
	send(call) {
		const { type, key, signal } = call.spec;
		if (!this.open || call.inFlight || call.timer !== void 0 || call.held !== void 0 || signal?.aborted || !this.pending.has(call)) return;
		if (call.id === 0) {
			call.id = this.ids.next();
			call.timesSent = 0;
		}
		call.timesSent++;
		call.inFlight = true;
		this.inFlight.set(call.id, call);
		const { id, sector, after, bytes } = call;
		if (!type || !bytes || !sector) {
			this.connection.send({
				kind: "locate",
				id,
				key
			});
			return;
		}
		call.sendNumber = ++this.sends;
		const message = {
			id,
			sector,
			key,
			type: positionOf(this.connection.manifest, type),
			value: bytes
		};
		this.connection.send(type.kind === "command" ? {
			kind: "command",
			session: this.ids.session,
			after,
			...message
		} : {
			kind: "request",
			...message
		});
	}
	handleOutcome(outcome) {
		const call = this.inFlight.get(outcome.id);
		if (!call) return;
		this.inFlight.delete(call.id);
		call.inFlight = false;
		const { status, reason } = outcome;
		const missed = status === "unknown" && reason === sectorClosed && (!isCommand(call) || call.timesSent === 1);
		if (missed && call.key !== "" && !call.pinned) this.redirect(call, "");
		else if (missed) this.handleFinalOutcome(call, "rejected", outcome);
		else if (status === "unavailable") this.retry(call);
		else if (status === "moved") this.redirect(call, reason);
		else if (status === "stale") this.renumber(call, reason);
		else if (status === "applied" && call.spec.type && call.sector === "") routeTo(call, reason);
		else if (call.sector === "" && call.locatedEarly) call.id = 0;
		else this.handleFinalOutcome(call, status, outcome);
		this.dispatch(call);
	}
	handleFinalOutcome(call, status, { reason, payload }) {
		const { type } = call.spec;
		if (isCommand(call) && (call.sectorConfirmed || status === "applied")) this.sequencer.recordOutcome(call);
		if (status !== "applied") call.complete(new CallError(status, reason));
		else if (type?.kind === "request" && payload && fingerprint("request", payload.schema) !== type.answer) this.connection.stop({
			status: "outdated",
			reason: `the answer to ${type.name} has changed on the server`
		});
		else call.complete({
			reason,
			value: payload && decodeValue(decodeSchema(payload.schema), payload.value)
		});
	}
	/** Takes a call that has not been applied to the sector that is named, which may be the same one. */
	redirect(call, sector) {
		this.sequencer.recordMove(call);
		if (call.pinned && sector !== call.sector && call.spec.follow) {
			routeTo(call, sector);
			this.hold(call, crossingWait, new CallError("moved", sector));
			this.readdress();
			return;
		}
		if (call.pinned && sector !== call.sector) {
			call.complete(new CallError("moved", sector));
			return;
		}
		routeTo(call, sector);
		this.retry(call);
	}
	/** Deals with a command whose id is among those that the sector has forgotten, up to the one that the reason gives. */
	renumber(call, reason) {
		const past = Number(reason);
		if (!Number.isSafeInteger(past)) throw new ProtocolError("a stale command's reason is no id");
		this.ids.skipPast(past);
		if (call.timesSent > 1) call.complete(new CallError("unknown", "the command's id is too old to tell whether it has run"));
		else call.id = 0;
	}
	/** Has a call sent again after a back-off. A command that was sent behind another is sent again behind that instead. */
	retry(call) {
		if (call.after !== 0) return;
		call.timer = setTimeout(() => {
			call.timer = void 0;
			this.dispatch(call);
		}, backoff(this.connection.timing, call.failures++));
	}
};
/** The reason for an outcome that is unknown because the results have gone with their instance. */
var sectorClosed = "the sector has closed";
function routeTo(call, sector) {
	if (sector !== call.sector) call.failures = 0;
	call.id = 0;
	call.sector = sector;
	call.sectorConfirmed = true;
}
function positionOf(manifest, { kind, name }) {
	return manifest.findIndex((type) => type.kind === kind && type.name === name);
}
function isCommand(call) {
	return call.spec.type?.kind === "command";
}
/** Throws if a call's value cannot be sent. */
function encode({ value, sector }, name, schema) {
	const bytes = encodeValue(schema, value, name);
	if (bytes.length > maxValue) throw new CallError("rejected", `it takes ${bytes.length} bytes, and the limit is ${maxValue}`);
	const pinned = holdsEntity(schema, value);
	if (pinned && sector === "") throw new TypeError(`${name} holds an entity, so its address needs the sector that the id is from`);
	return {
		bytes,
		pinned
	};
}
function inDoubt(call) {
	return call.id !== 0 && call.sector !== "" && isCommand(call);
}
// src/table.ts
/** Returns a map's value for a key, and adds one if there is none. */
function ensure(map, key, make) {
	let value = map.get(key);
	if (value === void 0) map.set(key, value = make());
	return value;
}
/** Holds something for each type. A resource and a component may share a name. */
var TypeTable = class {
	make;
	kinds = /* @__PURE__ */ new Map();
	constructor(make) {
		this.make = make;
	}
	get(type) {
		return this.kinds.get(type.kind)?.get(type.name);
	}
	ensure(type) {
		return ensure(ensure(this.kinds, type.kind, () => /* @__PURE__ */ new Map()), type.name, this.make);
	}
	*[Symbol.iterator]() {
		for (const [kind, names] of this.kinds) for (const [name, value] of names) yield [{
			kind,
			name
		}, value];
	}
};
// src/control/wasi.ts
var success = 0;
var badFile = 8;
var unsupported = 52;
var realtimeClock = 0;
/** How many characters of what the module has printed are kept, to say why it has crashed. */
var maxOutput = 4e3;
/** Serves one instance of a Go module that was built for wasip1. */
var Wasi = class {
	/** The driver sets it before the module's first call. */
	memory;
	/** The start of what the module has printed since the last `flush`. */
	output = "";
	/** Returns what a module imports. Any function that is not served fails with an error number. */
	imports(module) {
		const served = this.functions();
		const entries = WebAssembly.Module.imports(module).map(({ name }) => [name, served[name] ?? (() => unsupported)]);
		return { wasi_snapshot_preview1: Object.fromEntries(entries) };
	}
	/** Returns what the module has printed, and forgets it. */
	flush() {
		const { output } = this;
		this.output = "";
		return output.trimEnd();
	}
	/** The buffer is replaced whenever the memory grows. */
	get view() {
		return new DataView(this.memory?.buffer ?? /* @__PURE__ */ new ArrayBuffer(0));
	}
	/** An address of 2 GiB or more comes as a negative number. */
	bytes(address, size) {
		return new Uint8Array(this.view.buffer, address >>> 0, size);
	}
	functions() {
		const none = (count, size) => {
			this.bytes(count, 4).fill(0);
			this.bytes(size, 4).fill(0);
			return success;
		};
		return {
			args_sizes_get: none,
			environ_sizes_get: none,
			fd_prestat_get: () => badFile,
			sched_yield: () => success,
			clock_time_get: (clock, _precision, time) => {
				const milliseconds = clock === realtimeClock ? Date.now() : performance.now() + 1;
				this.view.setBigUint64(time >>> 0, BigInt(Math.round(milliseconds * 1e6)), true);
				return success;
			},
			random_get: (address, size) => {
				const most = 65536;
				for (let done = 0; done < size; done += most) crypto.getRandomValues(this.bytes(address + done, Math.min(most, size - done)));
				return success;
			},
			poll_oneoff: (_subscriptions, _events, _count, eventCount) => {
				this.bytes(eventCount, 4).fill(0);
				return success;
			},
			fd_write: (_file, vectors, count, written) => {
				let total = 0;
				for (let at = vectors >>> 0; at < (vectors >>> 0) + 8 * count; at += 8) {
					const piece = this.bytes(this.view.getUint32(at, true), this.view.getUint32(at + 4, true));
					if (this.output.length < maxOutput) this.output += new TextDecoder().decode(piece.subarray(0, maxOutput));
					total += piece.length;
				}
				this.view.setUint32(written >>> 0, total, true);
				return success;
			},
			proc_exit: (code) => {
				throw new Error(`the module has exited with status ${code}`);
			}
		};
	}
};
// src/control/module.ts
var calls = [
	"welcome",
	"receive",
	"forget",
	"reconcile",
	"stop",
	"step",
	"bodies",
	"pose"
];
/** Rises whenever the calls' bytes change. */
var version = 1;
async function compile(source) {
	if (typeof source !== "string" && "byteLength" in source) return WebAssembly.compile(new Uint8Array(source));
	const response = await fetch(source);
	if (!response.ok) throw new Error(`${String(source)} gives the status ${response.status}`);
	return WebAssembly.compile(await response.arrayBuffer());
}
/** Starts an instance of what `web.BuildPredictor` has built. What it prints goes to the console or, if it crashes, into the error. */
async function instantiate(source) {
	const module = await compile(source);
	const wasi = new Wasi();
	const exports = (await WebAssembly.instantiate(module, wasi.imports(module))).exports;
	const { memory, orrery_buffer: buffer } = exports;
	wasi.memory = memory;
	const guarded = (action) => {
		try {
			return action();
		} catch (error) {
			throw new Error(`${String(error)}\n${wasi.flush()}`.trimEnd(), { cause: error });
		} finally {
			const printed = wasi.flush();
			if (printed) console.warn(`orrery: the predictor says: ${printed}`);
		}
	};
	if (exports.orrery_version) guarded(exports._initialize);
	if (exports.orrery_version?.() !== version) throw new Error("the module was not built by web.BuildPredictor of this version of Orrery");
	return (call) => guarded(() => {
		const callAt = buffer(call.length) >>> 0;
		new Uint8Array(memory.buffer).set(call, callAt);
		const size = exports.orrery_call(call.length);
		const replyAt = buffer(size) >>> 0;
		return new Uint8Array(memory.buffer, replyAt, size);
	});
}
var readEncoded = (r) => ({
	type: r.uvarint(),
	value: r.bytes().slice()
});
function readProgress(r) {
	return {
		effects: r.list(() => readEncoded(r)),
		corrections: r.uvarint(),
		last: {
			type: r.string(),
			field: r.string()
		}
	};
}
/** The predictor that runs the game's Go code. */
var ModulePredictor = class {
	exchange;
	constructor(exchange) {
		this.exchange = exchange;
	}
	call(name, write) {
		const w = new Writer().byte(calls.indexOf(name) + 1);
		write?.(w);
		const r = new Reader(this.exchange(w.finish()));
		const failure = r.string();
		if (failure) throw new Error(failure);
		return r;
	}
	welcome(message) {
		const r = this.call("welcome", (w) => w.bytes(message));
		return r.string() || r.list(() => r.uvarint());
	}
	receive(now, message) {
		const r = this.call("receive", (w) => w.float(8, now).bytes(message));
		return r.list(() => r.uvarint());
	}
	forget(sector) {
		this.call("forget", (w) => w.string(sector));
	}
	reconcile(now, sector, stream, enabled, teleport) {
		return readProgress(this.call("reconcile", (w) => w.float(8, now).string(sector).uvarint(stream).bool(enabled).float(8, teleport)));
	}
	stop() {
		this.call("stop");
	}
	step(type, { number, value, at, until }, seen) {
		return readProgress(this.call("step", (w) => w.uvarint(type).uvarint(number).bytes(value).float(8, seen).float(8, at).float(8, until)));
	}
	bodies() {
		const r = this.call("bodies");
		return r.list(() => ({
			serial: r.uvarint(),
			sector: r.string(),
			entity: r.uvarint(),
			gone: r.bool(),
			values: r.list(() => readEncoded(r)),
			lacks: r.list(() => r.uvarint())
		}));
	}
	pose(serial, now) {
		const r = this.call("pose", (w) => w.uvarint(serial).float(8, now));
		const vector = () => ({
			X: r.float(8),
			Y: r.float(8),
			Z: r.float(8)
		});
		return r.bool() ? {
			Position: vector(),
			Rotation: {
				...vector(),
				W: r.float(8)
			},
			Scale: vector()
		} : void 0;
	}
};
// src/control/pacer.ts
/** By what share the time between two inputs may differ from a tick. */
var maxStretch = .1;
/** How much longer it is while the server has more than `maxBacklog` of inputs too many. */
var backlogStretch = .5;
var maxBacklog = 200;
/** About how long a wrong slack takes to mend. It is well over a round trip, or the pace would swing. */
var settleTime = 1e3;
/** How many times faster too little slack is mended than too much, as it makes the entity stutter. */
var shortageGain = 3;
/** About how long the two averages look back. */
var slackMemory = 250;
var jitterMemory = 2e3;
/** The slack aimed at is `minSlack`, and `slackPerJitter` more for each input by which it tends to vary. */
var minSlack = .5;
var slackPerJitter = 2;
/** How late the client may be, or two ticks if that is more, and still make up the inputs that it has missed. */
var maxCatchUp = 100;
var clamp = (value, least, most) => Math.min(Math.max(value, least), most);
/** Spaces inputs a tick apart, and a little more or less to keep the server's buffer short but not empty. */
var Pacer = class {
	tick;
	/** When the next input is due. */
	next = 0;
	/** By what share of a tick the one after that is put off. */
	stretch = 0;
	/** What `next` was for the last input. */
	previous = 0;
	/** The next input is to be taken early. */
	hurried = false;
	/** The last slack that was reported, and when. */
	last;
	/** The average of the slack, and that of its changes. */
	mean = 0;
	jitter = 0;
	constructor(tick) {
		this.tick = tick;
	}
	/** Has an input due at once, for a buffer that is empty. */
	restart(now) {
		this.next = now;
		this.stretch = 0;
		this.last = void 0;
	}
	/** Has the next input taken early, but never more than one. */
	hurry(now) {
		this.hurried = now >= this.previous;
	}
	/** When the next input is to be taken. */
	get dueAt() {
		return this.hurried ? Math.min(this.previous, this.next) : this.next;
	}
	/** Takes the slack of a state. */
	observe(now, reported) {
		const slack = Math.max(reported, -1);
		if (!this.last) this.mean = slack;
		const last = this.last ?? {
			slack,
			at: now
		};
		const elapsed = now - last.at;
		this.mean += (slack - this.mean) * clamp(elapsed / slackMemory, 0, 1);
		this.jitter += (Math.min(Math.abs(slack - last.slack), 2) - this.jitter) * clamp(elapsed / jitterMemory, 0, 1);
		this.last = {
			slack,
			at: now
		};
		const target = minSlack + slackPerJitter * this.jitter;
		const excess = slack - target;
		const stretch = (this.mean - target) * this.tick / settleTime;
		const backlog = excess > 2 && excess * this.tick > maxBacklog;
		this.stretch = backlog ? backlogStretch : clamp(stretch < 0 ? stretch * shortageGain : stretch, -.1, maxStretch);
	}
	/** Counts an input as sampled, and returns when it was due. After a pause, or if it is early, that is now. */
	advance(now) {
		const due = now - this.next > Math.max(maxCatchUp, 2 * this.tick) ? now : this.next;
		this.next = due + this.tick * (1 + this.stretch);
		this.previous = due;
		this.hurried = false;
		return Math.min(due, now);
	}
};
// src/control/pilot.ts
/** How far at most a new stream lies above the last. The distance is random, so that two clients which claim at once do not share one. */
var streamSpread = 2 ** 20;
/** How far the server lets a stream rise. */
var maxStreamRise = 2 ** 32;
/** How long an entity that has left is waited for, once its old sector has forgotten it. */
var transitPatience = 2e3;
/** How long the window stays full, while the entity is stopped, before its inputs count as lost. */
var stuckPatience = 1e3;
/** Orders two states by how far they have got. */
var compare = (a, b) => a.stream - b.stream || a.consumed - b.consumed;
/** One client's stream of inputs. It knows which sector has the player's entity, when an input is due and which must be sent. It has no clock. */
var Pilot = class {
	tick;
	status = "searching";
	/** The last state in which the sector that the pilot goes by had the entity. In transit, that is the one which it has left. */
	home;
	/** The sector that the entity is on its way to, or empty. */
	bound = "";
	/** The last stream that this pilot has started, or 0. */
	stream = 0;
	/** The inputs that the server is not known to have used. */
	pending = [];
	window;
	pacer;
	/** The last state of each sector that has sent any. */
	latest = /* @__PURE__ */ new Map();
	leftAt = 0;
	consumed = 0;
	/** How many of `pending` have gone to home. */
	sent = 0;
	constructor(tick) {
		this.tick = tick;
		this.window = Math.min(Math.max(Math.floor(15e8 / Math.round(tick * 1e6)), 16), 256);
		this.pacer = new Pacer(tick);
	}
	/** Takes a sector's state. Afterwards `home` may be that one or, if the news of a handoff has come in the wrong order, an earlier one. */
	observe(now, s) {
		const { home } = this;
		const atHome = s.sector === home?.sector;
		this.latest.set(s.sector, s);
		if (s.status === "here") {
			if (atHome || this.prefers(s)) this.adopt(now, s);
		} else if (s.status === "left" && (!home || atHome || s.sector === this.bound && compare(s, home) >= 0)) {
			this.bound = this.destination(s);
			this.leftAt = now;
			this.lookElsewhere(now);
		} else if (atHome && this.bound === "") this.abandonHome(now);
	}
	/** Is told by another sector that the entity has arrived there from home, which may not have said so yet. */
	departed(now, to) {
		if (!this.home) return;
		this.bound = to;
		this.leftAt = now;
	}
	/** Is told that a sector is watched no more. */
	forget(now, sector) {
		this.latest.delete(sector);
		if (sector === this.home?.sector) this.abandonHome(now);
	}
	/** Is told that the connection has gone. It drops the unconsumed inputs, and is bound for where it last expected the entity. */
	interrupt() {
		this.latest.clear();
		this.bound ||= this.home?.sector ?? "";
		this.search();
	}
	/** Has all the unconsumed inputs sent again, as they must be when the watch of home has begun anew. */
	resend() {
		this.sent = 0;
	}
	/** Reports whether an input should be sampled. It may give up a stream or an entity that it has waited for too long. */
	due(now) {
		if (now >= this.transitDeadline) this.abandonHome(now);
		if (this.home && now >= this.stuckDeadline) this.claim(now, this.home);
		return this.hasRoom && now >= this.pacer.dueAt;
	}
	/** When to ask `due` again, or Infinity if only a state can change its answer. */
	get nextDue() {
		return this.hasRoom ? this.pacer.dueAt : Math.min(this.transitDeadline, this.stuckDeadline);
	}
	/** Has the next input due at once, unless the last has been taken early and its time has yet to come. */
	hurry(now) {
		this.pacer.hurry(now);
	}
	/** Takes the input that was due. */
	add(now, shown, value) {
		const at = this.pacer.advance(now);
		const input = {
			number: this.consumed + this.pending.length + 1,
			value,
			shown,
			at,
			until: this.pacer.next
		};
		this.pending.push(input);
		return input;
	}
	/** Returns the inputs that have not been sent to home. */
	take() {
		const unsent = this.pending.slice(this.sent);
		this.sent = this.pending.length;
		return unsent;
	}
	get hasRoom() {
		return this.status === "active" && this.pending.length < this.window;
	}
	get transitDeadline() {
		return this.home && this.bound !== "" && this.latest.get(this.home.sector)?.status === "none" ? this.leftAt + transitPatience : 1e400;
	}
	get stuckDeadline() {
		return this.status === "active" && !this.hasRoom && this.bound === "" && this.home?.stopped ? this.pacer.next + stuckPatience : 1e400;
	}
	/** Returns where an entity that has left is bound for, past the sectors that have said that it has left them too. */
	destination(first) {
		let left = first;
		for (let hops = 0; hops < this.latest.size; hops++) {
			const next = this.latest.get(left.to);
			if (next?.status !== "left" || compare(next, left) < 0) break;
			left = next;
		}
		return left.to;
	}
	/** Reports whether a state in which another sector has the entity is later than what home has said. */
	prefers(s) {
		const { home } = this;
		if (!home) return true;
		if (this.bound !== "" || this.latest.get(home.sector) !== home) return s.stream !== home.stream || s.consumed >= home.consumed;
		return compare(s, home) > 0;
	}
	/** Goes by another sector that has said that it has the entity, and reports whether there is one. */
	lookElsewhere(now) {
		const [best] = [...this.latest.values()].filter((s) => s.sector !== this.home?.sector && s.status === "here" && this.prefers(s)).sort((a, b) => compare(b, a));
		if (best) this.adopt(now, best);
		return best !== void 0;
	}
	abandonHome(now) {
		if (!this.lookElsewhere(now)) this.search();
	}
	search() {
		this.status = "searching";
		this.home = void 0;
		this.dropPending();
	}
	/** Goes by a state in which a sector has the entity. */
	adopt(now, s) {
		const moved = s.sector !== this.home?.sector || s.entity !== this.home.entity || this.bound !== "";
		const used = s.consumed - this.consumed;
		this.home = s;
		this.bound = "";
		if (this.stream !== 0 && s.stream > this.stream && !s.stopped) {
			this.status = "yielded";
			this.dropPending();
		} else if (this.status !== "active" || s.stream > this.stream) this.claim(now, s);
		else if (s.stream !== this.stream) {
			if (moved || this.consumed > 0) this.claim(now, s);
		} else if (used < 0 || used > this.pending.length) this.claim(now, s);
		else {
			this.consumed = s.consumed;
			this.pending.splice(0, used);
			this.sent = Math.max(this.sent - used, 0);
			if (moved) this.resend();
			else if (!s.stopped) this.pacer.observe(now, s.slack);
		}
	}
	/** Starts a stream that replaces the entity's. */
	claim(now, s) {
		const last = this.stream - s.stream > maxStreamRise - streamSpread ? s.stream : Math.max(this.stream, s.stream);
		this.status = "active";
		this.stream = last + 1 + Math.floor(Math.random() * streamSpread);
		this.consumed = 0;
		this.dropPending();
		this.pacer.restart(now);
	}
	dropPending() {
		this.pending = [];
		this.sent = 0;
	}
};
// src/descriptor.ts
function describe(kind) {
	return (name, fingerprint) => ({
		kind,
		name,
		fingerprint
	});
}
var component = describe("component");
var relation = describe("relation");
var resource = describe("resource");
var event = describe("event");
var command = describe("command");
function request(name, fingerprint, answer) {
	return {
		kind: "request",
		name,
		fingerprint,
		answer
	};
}
function input(name, fingerprint, predictor) {
	return {
		kind: "input",
		name,
		fingerprint,
		predictor
	};
}
/** Ownership: "I die with it". */
var ChildOf = relation("ChildOf", "");
/** Stands for entities' keys wherever a type is asked for. */
var Key = {
	kind: "key",
	name: "",
	fingerprint: ""
};
// src/store.ts
var noEntities = /* @__PURE__ */ new Set();
/** Gathers a frame's changes as it is applied. */
var ChangeSet = class {
	born = /* @__PURE__ */ new Set();
	gone = /* @__PURE__ */ new Set();
	values = new TypeTable(() => /* @__PURE__ */ new Set());
	/** The entities that gained or lost a type. */
	members = new TypeTable(() => /* @__PURE__ */ new Set());
	/** The entities that gained or lost an edge to them. */
	targets = new TypeTable(() => /* @__PURE__ */ new Set());
	of(type) {
		return this.values.get(type) ?? noEntities;
	}
};
/** Returns two lists of edges without the targets that both start or end with. */
function unlikeParts(a, b) {
	const most = Math.min(a.length, b.length);
	let head = 0;
	let tail = 0;
	while (head < most && a[head]?.target === b[head]?.target) head++;
	while (head + tail < most && a[a.length - 1 - tail]?.target === b[b.length - 1 - tail]?.target) tail++;
	return [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
}
/** The entities of one sector. Values are never written to, only replaced. */
var Store = class Store {
	/** By index. */
	ids = /* @__PURE__ */ new Map();
	/** A relation's column holds each source's edges, and never an empty list. */
	columns = new TypeTable(() => /* @__PURE__ */ new Map());
	/** For each relation and target, the sources. */
	sources = new TypeTable(() => /* @__PURE__ */ new Map());
	keys = /* @__PURE__ */ new Map();
	/** Works out a frame's effect, or throws a ProtocolError. Nothing changes until the result is called. */
	prepare(delta) {
		const born = new Map(delta.born.map((e) => [indexOf(e), e]));
		const gone = new Set(delta.snapshot ? [...this.ids].filter(([index, e]) => born.get(index) !== e).map(([index]) => index) : delta.gone);
		for (const index of born.keys()) if (!delta.snapshot && this.ids.has(index) && !gone.has(index)) throw new ProtocolError(`a new entity takes the index ${index}, which is in use`);
		const find = (type, index) => type.kind === "resource" ? 0 : born.get(index) ?? (gone.has(index) ? void 0 : this.ids.get(index));
		const need = (type, index) => {
			const entity = find(type, index);
			if (entity === void 0) throw new ProtocolError(`${type.name} is given to the index ${index}, where there is no entity`);
			return entity;
		};
		const writes = new TypeTable(() => /* @__PURE__ */ new Map());
		for (const [type, column] of delta.snapshot ? this.columns : []) {
			const written = writes.ensure(type);
			for (const entity of column.keys()) written.set(entity, void 0);
		}
		for (const { type, lost, patches, edges } of delta.sections) {
			const named = type.kind === "key" ? Key : type;
			const written = writes.ensure(named);
			const column = this.columns.get(named);
			for (const index of lost) {
				const entity = find(type, index);
				if (entity !== void 0) written.set(entity, void 0);
			}
			const old = (entity) => written.has(entity) || born.has(indexOf(entity)) ? written.get(entity) : column?.get(entity);
			for (const [index, row] of edges) {
				const entity = need(type, index);
				const alive = (target) => gone.size === 0 || !gone.has(indexOf(target));
				const all = "added" in row ? applyEdgeEdit(old(entity), row, alive) : row;
				written.set(entity, all.length > 0 ? all : void 0);
			}
			for (const [index, patch] of patches) {
				const entity = need(type, index);
				written.set(entity, applyPatch(type.layout, old(entity), patch));
			}
		}
		return () => {
			const changes = new ChangeSet();
			this.remove(gone, changes);
			for (const [index, entity] of born) {
				if (!this.ids.has(index)) changes.born.add(entity);
				this.ids.set(index, entity);
			}
			for (const [type, written] of writes) {
				const column = this.columns.ensure(type);
				const compare = delta.snapshot || type.kind === "relation";
				for (const [entity, value] of written) if (!compare || !equal(column.get(entity), value)) this.set(type, entity, value, changes);
			}
			return changes;
		};
	}
	remove(indexes, changes) {
		for (const index of indexes) {
			const entity = this.ids.get(index);
			if (entity !== void 0) changes.gone.add(entity);
			this.ids.delete(index);
		}
		if (changes.gone.size === 0) return;
		for (const [type] of this.columns) for (const entity of changes.gone) this.set(type, entity, void 0, changes);
		for (const [type, targets] of this.sources) for (const source of new Set([...changes.gone].flatMap((entity) => [...targets.get(entity) ?? []]))) {
			const rest = this.edges(type, source).filter((edge) => !changes.gone.has(edge.target));
			this.set(type, source, rest.length > 0 ? rest : void 0, changes);
		}
	}
	edges(type, source) {
		return this.columns.get(type)?.get(source) ?? [];
	}
	/** Replaces a value, or removes it for undefined, and keeps the indexes right. */
	set(type, entity, value, changes) {
		const column = this.columns.ensure(type);
		const old = column.get(entity);
		if (Object.is(old, value)) return;
		if (value === void 0) column.delete(entity);
		else column.set(entity, value);
		changes.values.ensure(type).add(entity);
		if (old === void 0 || value === void 0) changes.members.ensure(type).add(entity);
		if (type.kind === "relation") this.relink(type, entity, old ?? [], changes);
		if (type.kind === "key") {
			if (typeof old === "string" && this.keys.get(old) === entity) this.keys.delete(old);
			if (typeof value === "string") this.keys.set(value, entity);
		}
	}
	relink(type, source, old, changes) {
		const sources = this.sources.ensure(type);
		const [before, after] = unlikeParts(old, this.edges(type, source));
		const added = new Set(after.map((edge) => edge.target));
		for (const { target } of before) {
			if (added.delete(target)) continue;
			sources.get(target)?.delete(source);
			if (sources.get(target)?.size === 0) sources.delete(target);
			changes.targets.ensure(type).add(target);
		}
		for (const target of added) {
			ensure(sources, target, () => /* @__PURE__ */ new Set()).add(source);
			changes.targets.ensure(type).add(target);
		}
	}
	/** Returns a store with some of the entities, as they are at this moment. */
	copy(entities) {
		const copy = new Store();
		const changes = new ChangeSet();
		for (const entity of entities) copy.ids.set(indexOf(entity), entity);
		for (const [type, column] of this.columns) for (const entity of entities) copy.set(type, entity, column.get(entity), changes);
		return copy;
	}
};
// src/geom.ts
var identity = [
	[
		1,
		0,
		0,
		0
	],
	[
		0,
		1,
		0,
		0
	],
	[
		0,
		0,
		1,
		0
	]
];
var ones = {
	X: 1,
	Y: 1,
	Z: 1
};
var isZero = (v) => v.X === 0 && v.Y === 0 && v.Z === 0;
/** Returns a pose with what its zeros stand for: a zero rotation is none, and a zero scale beside it is one. */
function complete(local) {
	const { Position, Rotation, Scale } = local;
	if (Rotation.W !== 0 || !isZero(Rotation)) return local;
	return {
		Position,
		Rotation: {
			...Rotation,
			W: 1
		},
		Scale: isZero(Scale) ? ones : Scale
	};
}
/** Returns a local pose as a matrix. */
function compose({ Position: p, Rotation: { X: x, Y: y, Z: z, W: w }, Scale: s }) {
	if (isZero(s) && x === 0 && y === 0 && z === 0 && w === 0) s = ones;
	const x2 = x + x, y2 = y + y, z2 = z + z;
	return [
		[
			(1 - (y * y2 + z * z2)) * s.X,
			(y * x2 - w * z2) * s.Y,
			(z * x2 + w * y2) * s.Z,
			p.X
		],
		[
			(x * y2 + w * z2) * s.X,
			(1 - (x * x2 + z * z2)) * s.Y,
			(z * y2 - w * x2) * s.Z,
			p.Y
		],
		[
			(x * z2 - w * y2) * s.X,
			(y * z2 + w * x2) * s.Y,
			(1 - (x * x2 + y * y2)) * s.Z,
			p.Z
		]
	];
}
/** Returns the matrix that applies b and then a. */
function multiply(a, b) {
	const row = (r) => [
		r[0] * b[0][0] + r[1] * b[1][0] + r[2] * b[2][0],
		r[0] * b[0][1] + r[1] * b[1][1] + r[2] * b[2][1],
		r[0] * b[0][2] + r[1] * b[1][2] + r[2] * b[2][2],
		r[0] * b[0][3] + r[1] * b[1][3] + r[2] * b[2][3] + r[3]
	];
	return [
		row(a[0]),
		row(a[1]),
		row(a[2])
	];
}
function translation(m) {
	return {
		X: m[0][3],
		Y: m[1][3],
		Z: m[2][3]
	};
}
/** Returns the angle, in radians, at which the X axis points in the XY plane. */
function heading(m) {
	return Math.atan2(m[1][0], m[0][0]);
}
/** Returns the pose a share t of the way from a to b, turning the short way round at a steady rate. */
function blend(a, b, t) {
	a = complete(a);
	b = complete(b);
	const mix = (v, w, ofV, ofW) => ({
		X: v.X * ofV + w.X * ofW,
		Y: v.Y * ofV + w.Y * ofW,
		Z: v.Z * ofV + w.Z * ofW
	});
	const p = a.Rotation, q = b.Rotation;
	const dot = p.X * q.X + p.Y * q.Y + p.Z * q.Z + p.W * q.W;
	const angle = Math.acos(Math.min(1, Math.abs(dot)));
	const weight = (share) => angle < 1e-6 ? share : Math.sin(share * angle) / Math.sin(angle);
	const ofP = weight(1 - t), ofQ = dot < 0 ? -weight(t) : weight(t);
	return {
		Position: mix(a.Position, b.Position, 1 - t, t),
		Rotation: p === q ? p : {
			...mix(p, q, ofP, ofQ),
			W: p.W * ofP + q.W * ofQ
		},
		Scale: a.Scale === b.Scale ? a.Scale : mix(a.Scale, b.Scale, 1 - t, t)
	};
}
// src/transform.ts
var Local = component("transform.Local", "");
var Offset = component("transform.Offset", "");
var Socket = component("transform.Socket", "");
var Sockets = component("transform.Sockets", "");
var AttachedTo = relation("transform.AttachedTo", "");
/** Multiplies the local poses from an entity's spatial root down to it. It needs one itself, and an ancestor without one counts as the identity. */
function worldPose(world, entity, localOf) {
	const path = [];
	for (let at = entity, local; at !== 0 && path.length < world.store.ids.size && (local = localOf(at));) {
		const parent = world.target(at, AttachedTo);
		path.push({
			at,
			parent,
			local
		});
		at = parent;
	}
	if (path.length === 0) return void 0;
	let pose = identity;
	for (const { at, parent, local } of path.reverse()) {
		const socket = world.get(at, Socket);
		const place = socket === void 0 ? void 0 : world.get(parent, Sockets)?.get(socket);
		if (place) pose = multiply(pose, compose(place));
		const offset = world.get(at, Offset);
		if (offset?.Affine.some((row) => row.some((x) => x !== 0))) pose = multiply(pose, offset.Affine);
		pose = multiply(pose, compose(local));
	}
	return pose;
}
// src/world.ts
/** Reads the entities of one sector. A value is never written to, so `===` tells whether it has changed. */
var World = class {
	/** @internal */
	store;
	/** @internal */
	track;
	/** @internal */
	constructor(store, track) {
		this.store = store;
		this.track = track;
	}
	get size() {
		this.track?.("life", Key, -1);
		return this.store.ids.size;
	}
	entities() {
		this.track?.("life", Key, -1);
		return [...this.store.ids.values()];
	}
	alive(entity) {
		this.track?.("life", Key, entity);
		return this.store.ids.get(indexOf(entity)) === entity;
	}
	read(entity, type) {
		this.track?.("values", type, entity);
		return this.store.columns.get(type)?.get(entity);
	}
	/** Returns undefined if the entity lacks the component, or is not there. */
	get(entity, type) {
		return this.read(entity, type);
	}
	/** Reports whether an entity has a component or an edge of a relation, or entity 0 a resource. */
	has(entity, type) {
		this.track?.("members", type, entity);
		return this.store.columns.get(type)?.has(entity) ?? false;
	}
	resource(type) {
		return this.read(0, type);
	}
	key(entity) {
		return this.read(entity, Key);
	}
	/** Returns the entity that has a key, or undefined. There are keys only if the game calls `game.ReplicateKeys`. */
	lookup(key) {
		this.track?.("values", Key, -1);
		return this.store.keys.get(key);
	}
	/** Returns the entities that match, in no set order. It costs in proportion to the rarest of the wanted types. */
	select(filter) {
		const columns = (types = []) => types.map((type) => {
			this.track?.("members", type, -1);
			return this.store.columns.ensure(type);
		});
		const [rarest, ...wanted] = columns(filter.with).sort((a, b) => a.size - b.size);
		const unwanted = columns(filter.without);
		return (rarest ? [...rarest.keys()] : this.entities()).filter((e) => wanted.every((c) => c.has(e)) && !unwanted.some((c) => c.has(e)));
	}
	/** Returns a row for each entity that has all the components and passes the filter, in no set order. */
	query(types, filter = {}) {
		const columns = types.map((type) => {
			this.track?.("values", type, -1);
			return this.store.columns.ensure(type);
		});
		return this.select({
			...filter,
			with: [...types, ...filter.with ?? []]
		}).map((e) => [e, ...columns.map((c) => c.get(e))]);
	}
	/** Returns a source's edges, oldest first. */
	edges(source, type) {
		return this.read(source, type) ?? [];
	}
	/** Returns the target of a source's oldest edge, or 0. */
	target(source, type) {
		return this.edges(source, type)[0]?.target ?? 0;
	}
	/** Returns the entities that have an edge to a target, by id. */
	sources(target, type) {
		this.track?.("targets", type, target);
		return [...this.store.sources.get(type)?.get(target) ?? []].sort((a, b) => a - b);
	}
	/** Returns an entity's owner, or 0. */
	parent(entity) {
		return this.target(entity, ChildOf);
	}
	children(entity) {
		return this.sources(entity, ChildOf);
	}
	/** Returns the parent, then its parent and so on. On a cycle, each comes once. */
	ancestors(entity) {
		const seen = /* @__PURE__ */ new Set([entity]);
		for (let at = this.parent(entity); at !== 0 && !seen.has(at); at = this.parent(at)) seen.add(at);
		return [...seen].slice(1);
	}
	/** Returns all that an entity owns, level by level. */
	descendants(entity) {
		const seen = /* @__PURE__ */ new Set([entity]);
		for (const at of seen) for (const child of this.children(at)) seen.add(child);
		return [...seen].slice(1);
	}
	/** Returns an entity's world pose as of the last frame, or undefined if it is not there or has no `transform.Local`. */
	pose(entity) {
		return worldPose(this, entity, (at) => this.get(at, Local));
	}
};
// src/control/prediction.ts
/** Keeps a predictor in step with a pilot, from whenever it has loaded until it fails. Without one, every method does nothing. */
var Prediction = class {
	connection;
	owner;
	enabled = true;
	/** The distance above which an error is not eased, or 0. */
	teleport = 0;
	corrections = 0;
	lastCorrection;
	phase = "none";
	predictor;
	/** What the steps of each of the module's inputs hash to, once it has had a welcome. */
	stepHashes;
	/** The sectors that the predictor has had a snapshot of. */
	mirrored = /* @__PURE__ */ new Set();
	/** What the predictor was last reconciled with. It is undefined while that is stopped. */
	basis;
	/** Is dropped by any call that may change the bodies. */
	cached;
	constructor(connection, owner) {
		this.connection = connection;
		this.owner = owner;
	}
	get status() {
		return this.phase === "on" && !this.enabled ? "off" : this.phase;
	}
	/** Resolves when the predictor is ready for snapshots, or has failed. */
	async load(loading) {
		this.phase = "loading";
		try {
			const predictor = await loading;
			if (this.status !== "loading") return;
			this.predictor = predictor;
			if (this.connection.state.status === "open") this.welcome();
		} catch (error) {
			if (this.status === "loading") this.end("failed", "the predictor could not be loaded, so the game runs without prediction:", error);
		}
	}
	/** Lets go of the predictor for good. */
	close() {
		this.predictor = this.basis = this.cached = void 0;
		this.phase = "none";
	}
	/** Gives the predictor the open connection's welcome. */
	welcome() {
		this.mirrored.clear();
		this.basis = void 0;
		const hash = this.change((predictor) => predictor.welcome(this.connection.welcome));
		if (typeof hash === "string") this.mismatch(hash);
		else this.stepHashes = hash;
	}
	/** Passes on a message, and returns the positions of its frame's events that have been given as effects. */
	receive(now, { mirror: { sector }, frame, state, bytes }) {
		if (!this.predictor) return [];
		if (state?.stepHash && !this.stepHashes?.includes(state.stepHash)) {
			this.mismatch("its steps differ");
			return [];
		}
		if (frame?.snapshot) this.mirrored.add(sector);
		if (!this.mirrored.has(sector)) return [];
		if (state) this.phase = "on";
		return this.change((predictor) => predictor.receive(now, bytes)) ?? [];
	}
	/** Is told that a sector is watched no more. */
	forget(sector) {
		if (this.mirrored.delete(sector)) this.change((predictor) => {
			predictor.forget(sector);
		});
	}
	/** Reconciles if the pilot's state or stream has changed, and stops predicting if that steers nothing. */
	follow(now, { status, home, stream, pending }) {
		const { basis, enabled } = this;
		if (status !== "active" || !home || !this.mirrored.has(home.sector) || !this.predictor) {
			this.basis = void 0;
			if (basis) this.change((predictor) => {
				predictor.stop();
			});
			return;
		}
		if (basis?.home === home && basis.stream === stream && basis.enabled === enabled) return;
		this.basis = {
			home,
			stream,
			enabled
		};
		this.report(home.sector, this.change((predictor) => predictor.reconcile(now, home.sector, stream, enabled, this.teleport)));
		if (!basis) for (const input of pending) this.step(input);
	}
	step(input) {
		const sector = this.basis?.home.sector;
		if (sector === void 0) return;
		this.report(sector, this.change((predictor) => predictor.step(this.owner.inputType(), input, this.owner.seen(sector, input))));
	}
	/** Returns the controlled entity and its spawns. The list is the same until the next step or message. */
	bodies() {
		return this.current().bodies;
	}
	/** Returns the body that is drawn in place of an entity. */
	find({ sector, entity }) {
		return this.current().byId.get(entity)?.find((body) => body.sector === sector);
	}
	/** Returns an entity's component as it is predicted, or else as a world has it. */
	get(world, place, type) {
		const body = this.find(place);
		if (body?.lacks.includes(type.name)) return void 0;
		return body?.world.get(place.entity, type) ?? world.get(place.entity, type);
	}
	pose({ serial }, now) {
		return this.use((predictor) => predictor.pose(serial, now));
	}
	current() {
		if (this.cached) return this.cached;
		const bodies = this.use((predictor) => predictor.bodies().map((body) => this.decode(body))) ?? [];
		const byId = /* @__PURE__ */ new Map();
		for (const body of bodies) ensure(byId, body.entity, () => []).push(body);
		this.cached = {
			bodies,
			byId
		};
		return this.cached;
	}
	decode({ serial, sector, entity: known, gone, values, lacks }) {
		const entity = known || -1 - serial;
		const store = new Store();
		const changes = new ChangeSet();
		store.ids.set(indexOf(entity), entity);
		for (const { type: position, value } of values) {
			const type = this.connection.manifest[position];
			if (type) store.set(type, entity, decodeValue(type.schema, value), changes);
		}
		return {
			serial,
			sector,
			entity,
			gone,
			world: new World(store),
			lacks: lacks.map((position) => this.connection.manifest[position]?.name ?? "")
		};
	}
	report(sector, progress) {
		if (!progress) return;
		if (progress.corrections > this.corrections) this.lastCorrection = progress.last;
		this.corrections = progress.corrections;
		for (const { type: position, value } of progress.effects) {
			const type = this.connection.manifest[position];
			if (type) this.owner.effect(type.name, decodeValue(type.schema, value), sector);
		}
	}
	/** Makes a call after which the bodies may differ. */
	change(call) {
		this.cached = void 0;
		return this.use(call);
	}
	use(call) {
		try {
			return this.predictor && call(this.predictor);
		} catch (error) {
			this.end("failed", "the predictor has crashed, so the game goes on without prediction:", error);
			return;
		}
	}
	mismatch(reason) {
		this.end("mismatched", `the predictor does not match the server, as ${reason}, so the game runs without prediction. Reload the page. If that does not help, build the module again with web.BuildPredictor, from the source that the server was built from.`);
	}
	end(phase, message, ...details) {
		this.close();
		this.phase = phase;
		console.error(`orrery: ${message}`, ...details);
	}
};
// src/control/controller.ts
/** How many bytes an input may have. */
var maxInputSize = 256;
/**
* For how many milliseconds a claim on a sector outlasts the need for it. So the entity's last events and spawns there are
* seen, and one that walks along a border does not cost a snapshot at each crossing.
*/
var lingerTime = 2e3;
/** Steers the entity that has the player's `game.Controller`, through handoffs and reconnections. `Client.control` makes one. */
var Controller = class {
	client;
	type;
	sample;
	/** @internal */
	ahead;
	pilot;
	stopped = false;
	/** The claims on the sectors that have the entity, are about to or lately did. */
	held = /* @__PURE__ */ new Map();
	stops;
	effects = new Listeners();
	/** The effects that wait until the control is at rest, as their listeners may call it. */
	waiting = [];
	changes = new Listeners();
	/** What the listeners of `changes` last heard of. */
	announced = "";
	timer;
	/** When the timer fires, or Infinity. */
	wakeAt = 1e400;
	/** Is set within `update`, which a sampler or a listener may lead back to. */
	updating = false;
	/** The last sample has failed, and that has been logged. */
	failing = false;
	/** @internal It watches the sector `start` until it has found the entity. */
	constructor(client, type, sample, options, start) {
		this.client = client;
		this.type = type;
		this.sample = sample;
		const { connection, watches } = client;
		this.ahead = new Prediction(connection, {
			seen: (sector, input) => this.seen(sector, input),
			inputType: () => this.inputType(),
			effect: (name, payload, sector) => this.waiting.push({
				name,
				payload,
				sector,
				predicted: true
			})
		});
		this.stops = [
			watches.updates.add((update) => {
				this.receive(update);
			}),
			watches.ended.add((sector) => {
				this.forget(sector);
			}),
			connection.changes.add(() => {
				this.connectionChanged();
			})
		];
		watches.setControl(true);
		if (start !== void 0) this.hold(start, performance.now());
		this.connectionChanged();
		if (this.status === "stopped") return;
		const source = options.predictor ?? type.predictor;
		const loading = options.load?.() ?? (source === void 0 ? void 0 : instantiate(source).then((exchange) => new ModulePredictor(exchange)));
		if (loading) this.ahead.load(loading).then(() => {
			this.loaded();
		});
	}
	get status() {
		return this.stopped ? "stopped" : this.pilot?.status ?? "searching";
	}
	/** Where the entity is or, between two sectors, where it was. `motion.pose` takes this. It is undefined while searching. */
	get place() {
		const home = this.pilot?.home;
		return home && {
			sector: home.sector,
			entity: home.entity
		};
	}
	get prediction() {
		return this.ahead.status;
	}
	/** Turns prediction off and on, at any time. Without it inputs still flow, and the entity is interpolated like any other. */
	setPrediction(on) {
		this.ahead.enabled = on;
		this.update();
	}
	/** How often the server's state has differed from what was predicted. It rises only when a step depends on what the client does not know. */
	get corrections() {
		return this.ahead.corrections;
	}
	get lastCorrection() {
		return this.ahead.lastCorrection;
	}
	/** Returns one of the entity's components: as of the last input if it is predicted, or else as the mirror has it. */
	predicted(type) {
		const { place } = this;
		return place && this.ahead.get(this.client.mirror(place.sector), place, type);
	}
	/**
	* Calls a listener once for each event of a type: at once if this client's step emits it, and otherwise when it comes from
	* a watched sector. Neither a replay nor the server's copy of a predicted one is heard, unless the module has failed in
	* between. Use `client.onEvent` for what must be a fact.
	*/
	onEffect(type, listener) {
		return this.effects.add(({ name, ...effect }) => {
			if (name === type.name) listener(effect);
		});
	}
	/** Calls a listener when `status`, `place`, `prediction` or `corrections` changes. */
	subscribe(listener) {
		return this.changes.add(listener);
	}
	/**
	* Takes the next input at once. Call it when a key goes down, so that this shows without the wait for the next tick. It gains
	* no speed, as the input after it comes that much later, and it does nothing while the last input is ahead of its time.
	*/
	sampleNow() {
		this.pilot?.hurry(performance.now());
		this.update();
	}
	/** Stops sampling and predicting, and gives up the claims on sectors. The server soon stops the entity. */
	stop() {
		if (this.stopped) return;
		this.stopped = true;
		this.pilot = void 0;
		clearTimeout(this.timer);
		this.ahead.close();
		for (const stop of this.stops) stop();
		this.client.watches.setControl(false);
		for (const { stop } of this.held.values()) stop();
		this.held.clear();
		this.announce();
	}
	/** @internal Samples the inputs that are due. A drawing loop calls it, so that what it draws never waits for a timer. */
	poll() {
		if (performance.now() >= this.wakeAt) this.update();
	}
	connectionChanged() {
		const { connection, session } = this.client;
		if (connection.ended) {
			this.stop();
			return;
		}
		if (connection.state.status !== "open" || !session) {
			this.pilot?.interrupt();
			this.update();
			return;
		}
		const reason = mismatch(connection.manifest, this.type);
		if (reason) {
			connection.stop({
				status: "outdated",
				reason
			});
			return;
		}
		if (this.pilot?.tick !== session.tickInterval) this.pilot = new Pilot(session.tickInterval);
		this.ahead.welcome();
	}
	loaded() {
		if (this.prediction === "loading") this.client.watches.rewatch("all");
		this.update();
	}
	receive(update) {
		const now = performance.now();
		const { mirror: { sector }, frame, state, fresh } = update;
		const repeats = this.ahead.receive(now, update);
		for (const [position, event] of frame?.events.entries() ?? []) if (fresh.has(event) && !repeats.includes(position)) this.waiting.push({
			name: event.type.name,
			payload: event.value,
			sector,
			predicted: false
		});
		const from = this.place;
		const arrival = frame?.moves.find((move) => move.kind === "arrived" && move.entity === state?.entity);
		if (arrival && arrival.other === from?.sector && arrival.there === from.entity) this.pilot?.departed(now, sector);
		const before = this.pilot?.home;
		const left = Boolean(this.pilot?.bound);
		if (state) this.pilot?.observe(now, state);
		const to = this.place;
		if (frame?.snapshot && sector === to?.sector) this.pilot?.resend();
		const handedOff = left || this.pilot?.home?.stream === before?.stream;
		if (from && to && from.sector !== to.sector && handedOff) this.client.crossings.emit({
			from,
			to
		});
		this.update();
	}
	forget(sector) {
		this.pilot?.forget(performance.now(), sector);
		this.ahead.forget(sector);
		this.update();
	}
	/** Brings everything up to the pilot and the clock, and then tells the listeners. */
	update() {
		if (this.updating || this.stopped) return;
		this.updating = true;
		try {
			if (this.pilot) this.drive(this.pilot, performance.now());
		} finally {
			this.updating = false;
		}
		for (const effect of this.waiting.splice(0)) this.effects.emit(effect);
		this.announce();
	}
	drive(pilot, now) {
		const hidden = typeof document !== "undefined" && document.hidden;
		let due = pilot.due(now);
		this.ahead.follow(now, pilot);
		while (due && !hidden) {
			const value = this.takeSample();
			if (!value) break;
			this.ahead.step(pilot.add(now, now - (this.client.motions.at(-1)?.pictureAge ?? 0), value));
			due = pilot.due(now);
		}
		if (this.pilot !== pilot) return;
		this.send(pilot);
		this.wake(now, due ? now + pilot.tick : pilot.nextDue);
		this.keepWatches(pilot, now);
	}
	takeSample() {
		try {
			const schema = this.client.connection.manifest[this.inputType()]?.schema;
			const value = schema && encodeValue(schema, this.sample(), this.type.name);
			if (value && value.length > maxInputSize) throw new RangeError(`it has ${value.length} bytes, and the limit is ${maxInputSize}`);
			this.failing = false;
			return value;
		} catch (error) {
			if (!this.failing) console.error(`orrery: the zero input is sent while sampling ${this.type.name} fails:`, error);
			this.failing = true;
			return /* @__PURE__ */ new Uint8Array();
		}
	}
	send(pilot) {
		const unsent = pilot.take();
		const [first] = unsent;
		if (!first || !pilot.home) return;
		const { sector } = pilot.home;
		const inputs = unsent.map((input) => ({
			viewTime: 1 + Math.round(this.seen(sector, input) * 1e3),
			value: input.value
		}));
		this.client.connection.send({
			kind: "inputs",
			sector,
			stream: pilot.stream,
			type: this.inputType(),
			first: first.number,
			inputs
		});
	}
	wake(now, at) {
		if (at === this.wakeAt) return;
		clearTimeout(this.timer);
		this.wakeAt = at;
		if (at === 1e400) return;
		this.timer = setTimeout(() => {
			this.wakeAt = 1e400;
			this.update();
		}, Math.ceil(at - now));
	}
	inputType() {
		return this.client.connection.manifest.findIndex(({ kind, name }) => kind === "input" && name === this.type.name);
	}
	/** Returns the sector's time that was last drawn when an input was sampled. A page with no Motion draws the mirror. */
	seen(sector, { shown }) {
		const ago = performance.now() - shown;
		return Math.max(0, this.client.motions.at(-1)?.timeDrawn(sector, ago) ?? this.client.mirror(sector).time - ago);
	}
	/** Watches the sectors that the pilot needs, and gives up those that it has not needed for a while. */
	keepWatches(pilot, now) {
		const needed = pilot.home ? [pilot.home.sector] : [...this.held.keys()];
		if (pilot.bound !== "") needed.push(pilot.bound);
		for (const sector of needed) this.hold(sector, now);
		for (const [sector, { stop, neededAt }] of this.held) {
			if (now - neededAt <= lingerTime) continue;
			this.held.delete(sector);
			stop();
		}
	}
	hold(sector, now) {
		ensure(this.held, sector, () => ({
			stop: this.client.watch(sector).stop,
			neededAt: now
		})).neededAt = now;
	}
	announce() {
		const state = JSON.stringify([
			this.status,
			this.place,
			this.prediction,
			this.corrections
		]);
		if (state === this.announced) return;
		this.announced = state;
		this.changes.emit(void 0);
	}
};
// src/follower.ts
var maxSearchPause = 2e3;
/**
* Keeps track of one entity through handoffs. It goes by the moves in frames. If those are missed, as they are during
* a disconnection, it finds the entity again by its key, so one without a key is then missing.
*/
var Follower = class {
	client;
	current;
	key;
	/** Where the entity is believed to be, which its mirror may not show yet. */
	expected;
	/** The handoff under way: the tree's root, the sector that it is bound for, and whether that has taken it. */
	transit;
	/** The sector that the server last gave for the key. */
	located;
	search;
	held = /* @__PURE__ */ new Map();
	listeners = new Listeners();
	stops;
	/** @internal */
	constructor(client, subject) {
		this.client = client;
		if (typeof subject === "string") this.key = subject;
		else this.expected = subject;
		this.current = {
			status: "missing",
			place: this.expected
		};
		this.stops = [client.watches.moves.add(({ mirror, move }) => {
			this.handleMove(mirror, move);
		}), client.watches.frames.add(({ mirror, frame }) => {
			if (frame.snapshot && mirror.sector === this.transit?.root.sector) this.transit = void 0;
			else if (this.transit?.delivered && mirror.sector === this.transit.to) this.transit = void 0;
			this.update();
		})];
		this.update();
	}
	get state() {
		return this.current;
	}
	/** Calls a listener when the state changes. A new place holds the same entity as the old one did. */
	subscribe(listener) {
		return this.listeners.add(listener);
	}
	/** Stops following, and gives up its claims on sectors. */
	stop() {
		this.search?.abort();
		for (const stop of [...this.stops.splice(0), ...this.held.values()]) stop();
		this.held.clear();
	}
	handleMove(mirror, { kind, entity, other, there }) {
		const { expected } = this;
		const here = expected?.sector === mirror.sector;
		if (kind === "left" && here && [expected.entity, ...mirror.ancestors(expected.entity)].includes(entity)) this.transit = {
			root: {
				sector: mirror.sector,
				entity
			},
			to: other
		};
		else if (kind === "returned" && here && entity === this.transit?.root.entity) this.transit = void 0;
		else if (kind === "delivered" && here && entity === expected.entity && there !== 0) this.expected = {
			sector: other,
			entity: there
		};
		else if (kind === "arrived" && other === expected?.sector && there === expected.entity) this.expected = {
			sector: mirror.sector,
			entity
		};
		if (kind !== "delivered" || mirror.sector !== this.transit?.root.sector || entity !== this.transit.root.entity) return;
		if (there === 0) this.transit = void 0;
		else this.transit.delivered = true;
	}
	update() {
		const place = this.findInMirrors();
		if (place) {
			this.expected = place;
			this.key = this.client.mirror(place.sector).key(place.entity) ?? this.key;
			this.transit = this.located = void 0;
			this.search?.abort();
			this.search = void 0;
		} else if (this.key !== void 0 && !this.search) {
			this.search = new AbortController();
			this.locate(this.key, this.search.signal);
		}
		const { expected, transit, current } = this;
		const status = place ? "present" : transit ? "moving" : "missing";
		const seen = place ?? current.place;
		this.hold([
			seen?.sector,
			expected?.sector,
			transit?.to,
			this.located
		]);
		if (status === current.status && seen?.sector === current.place?.sector && seen?.entity === current.place?.entity) return;
		this.current = {
			status,
			place: seen
		};
		this.listeners.emit(this.current);
	}
	/** Returns where a mirror shows the entity. */
	findInMirrors() {
		const { expected, key } = this;
		if (expected) {
			const mirror = this.client.mirror(expected.sector);
			if (mirror.alive(expected.entity) && (key === void 0 || (mirror.key(expected.entity) ?? key) === key)) return expected;
		}
		const found = key === void 0 ? void 0 : this.client.lookup(key);
		return expected?.sector !== this.current.place?.sector && found?.sector === this.current.place?.sector && found?.entity === this.current.place?.entity ? void 0 : found;
	}
	hold(sectors) {
		if (this.stops.length === 0) return;
		for (const sector of sectors) if (sector !== void 0 && !this.held.has(sector)) this.held.set(sector, this.client.watch(sector).stop);
		for (const [sector, stop] of this.held) {
			if (sectors.includes(sector)) continue;
			this.held.delete(sector);
			stop();
		}
	}
	async locate(key, signal) {
		const wanted = () => !signal.aborted && !this.client.connection.ended;
		for (let attempt = 0; wanted(); attempt++) {
			const sector = await this.client.locate(key, { signal }).catch(() => void 0);
			if (!wanted()) return;
			this.located = sector;
			this.update();
			await new Promise((resume) => setTimeout(resume, backoff({
				...this.client.connection.timing,
				maxBackoff: maxSearchPause
			}, attempt)));
		}
	}
};
// src/mirror.ts
/** What a player sees of one sector. Subscribers hear after a whole frame has been applied. */
var Mirror = class extends World {
	/** @internal */
	head = {
		status: "unwatched",
		reason: "",
		tick: 0,
		time: 0
	};
	/** @internal */
	subscribers = new Listeners();
	observers = new TypeTable(() => /* @__PURE__ */ new Map());
	/** @internal */
	constructor(sector) {
		super(new Store());
		this.sector = sector;
	}
	sector;
	get status() {
		return this.head.status;
	}
	/** Why the server has stopped sending the sector, if it has. */
	get reason() {
		return this.head.reason;
	}
	get tick() {
		return this.head.tick;
	}
	/** The sector's time, in milliseconds. */
	get time() {
		return this.head.time;
	}
	/** Calls a listener after each frame, and when the status changes. */
	subscribe(listener) {
		return this.subscribers.add(listener);
	}
	/** Calls a listener when one entity's component changes, with undefined if it has gone. For a resource, give entity 0. */
	observe(entity, type, listener) {
		const entities = this.observers.ensure(type);
		const stop = ensure(entities, entity, () => new Listeners()).add(() => {
			listener(this.store.columns.get(type)?.get(entity));
		});
		return () => {
			stop();
			if (entities.get(entity)?.size === 0) entities.delete(entity);
		};
	}
	observeQuery(types, ...rest) {
		const [filter, observer] = rest.length === 1 ? [{}, rest[0]] : rest;
		const wanted = [...types, ...filter.with ?? []];
		const unwanted = filter.without ?? [];
		const members = /* @__PURE__ */ new Map();
		const visit = (entity, changed) => {
			const last = members.get(entity);
			if (!this.alive(entity) || !wanted.every((t) => this.has(entity, t)) || unwanted.some((t) => this.has(entity, t))) {
				members.delete(entity);
				if (last) observer.exit?.(...last);
			} else if (!last || changed) {
				const row = [entity, ...types.map((type) => this.get(entity, type))];
				members.set(entity, row);
				if (last) observer.update?.(...row);
				else observer.enter?.(...row);
			}
		};
		for (const entity of this.select({
			with: wanted,
			without: unwanted
		})) visit(entity, false);
		return this.subscribe((changes) => {
			const touched = new Set([
				changes.gone,
				changes.born,
				...[...wanted, ...unwanted].map((t) => changes.of(t))
			].flatMap((set) => [...set]));
			for (const entity of touched) visit(entity, types.some((type) => changes.of(type).has(entity)));
		});
	}
	/** @internal */
	publish(changes) {
		this.subscribers.emit(changes);
		for (const [type, observed] of this.observers) for (const entity of observed.size > 0 ? changes.of(type) : []) observed.get(entity)?.emit(void 0);
	}
	/** @internal */
	mark(status, reason = "") {
		if (status === this.head.status && reason === this.head.reason) return;
		Object.assign(this.head, {
			status,
			reason
		});
		const empty = status === "unwatched" || status === "refused";
		this.publish(empty ? this.store.prepare({
			snapshot: true,
			gone: [],
			born: [],
			sections: []
		})() : new ChangeSet());
	}
};
// src/view/needs.ts
/**
* A sector stays watched for so many milliseconds, so that one who walks along a border does not cost a snapshot at each turn.
* One that has yet to send its snapshot stays for longer, as that may say that the player is there.
*/
var linger = 2e3;
var maxLoading = 1e4;
/** Watches the sectors that the server says the player needs. */
var Needs = class {
	client;
	tracker;
	claims = /* @__PURE__ */ new Map();
	constructor(client, tracker) {
		this.client = client;
		this.tracker = tracker;
	}
	/** Whether it watches some that are needed no more. */
	get lingers() {
		return [...this.claims.values()].some((claim) => claim.unneededSince !== void 0);
	}
	/** Starts and ends watches, which may lead back here. */
	review(now) {
		const { sectors } = this.tracker;
		const needed = new Set(this.tracker.needed());
		for (const name of needed) if (!this.claims.has(name)) this.claims.set(name, {
			stop: void 0,
			unneededSince: void 0
		});
		for (const [name, claim] of this.claims) {
			claim.unneededSince = needed.has(name) ? void 0 : claim.unneededSince ?? now;
			claim.stop ??= this.client.watch(name).stop;
			if (now - (claim.unneededSince ?? now) < (sectors.has(name) ? linger : maxLoading)) continue;
			this.claims.delete(name);
			claim.stop();
		}
	}
};
// src/view/rename.ts
var known = /* @__PURE__ */ new WeakMap();
/** Reports whether a value of a schema can hold an entity. */
function hasEntities(schema) {
	let has = known.get(schema);
	if (has !== void 0) return has;
	const reached = /* @__PURE__ */ new Set([schema]);
	for (const node of reached) {
		if ("element" in node) reached.add(node.element);
		if ("key" in node) reached.add(node.key);
		if ("fields" in node) for (const field of node.fields) reached.add(field.schema);
	}
	has = [...reached].some((node) => node.kind === "entity");
	known.set(schema, has);
	return has;
}
/** Returns a value with other ids for its entities. An entry whose key becomes none is left out. What does not fit the schema stays as it is. */
function renamed(schema, value, rename) {
	if (!hasEntities(schema)) return value;
	switch (schema.kind) {
		case "entity": return typeof value === "number" && value !== 0 ? rename(value) : value;
		case "pointer": return value === null ? null : renamed(schema.element, value, rename);
		case "array":
		case "slice": return Array.isArray(value) && value.length > 0 ? value.map((item) => renamed(schema.element, item, rename)) : value;
		case "map":
			if (!(value instanceof Map) || value.size === 0) return value;
			return mapOf(entriesOf(value).flatMap(([key, item]) => {
				const next = renamed(schema.key, key, rename);
				return next === 0 && key !== 0 ? [] : [[next, renamed(schema.element, item, rename)]];
			}));
		case "struct": {
			if (!isRecord(value)) return value;
			const struct = {};
			for (const field of schema.fields) setField(struct, field.name, renamed(field.schema, value[field.name], rename));
			return struct;
		}
		default: return value;
	}
}
// src/view/tracker.ts
/** How many milliseconds an entity stays while it is in no mirror, and the avatar does. */
var maxTransit = 2e3;
var maxAvatarTransit = 1e4;
/** How long one stays that is not expected to show again, but may. */
var grace = 250;
/** How long a tree that was between two sectors at their snapshots is given to show. */
var switchAfter = 750;
/** How long a place that an entity has left is known as that. */
var formerMemory = 6e4;
var generations = 2 ** 21;
var keyOf = ({ sector, entity }) => `${entity} ${sector}`;
function samePlace(a, b) {
	return a?.sector === b?.sector && a?.entity === b?.entity;
}
function inOrder({ subjects }) {
	return [...subjects.values()].sort((a, b) => a.place.entity - b.place.entity);
}
var Tracker = class {
	sectors = /* @__PURE__ */ new Map();
	avatar;
	/** As the last Avatar message has it. */
	avatarSector = "";
	/** The avatar's last sector. The view has only those that are one place with it. */
	home;
	/** The places that entities are known to have left for good, oldest first. */
	former = /* @__PURE__ */ new Map();
	/** The subjects that are not present, and those that may have to be shown otherwise. */
	away = [];
	dirty = [];
	/**
	* After a break, what the new snapshots lack leaves, and what is new enters, all at this time. Until then an entity
	* that has crossed meanwhile could be missing, or be there twice. `waiting` has both kinds.
	*/
	switchAt = 1e400;
	waiting = [];
	free = [];
	lastIndex = 0;
	/** Whether the mere passing of time may change anything. */
	get isWaiting() {
		return this.away.length > 0 || this.switchAt < 1e400;
	}
	/** Returns the sectors that the player needs, with repeats. */
	needed() {
		const told = [...this.sectors.values()].flatMap(({ outlook }) => outlook?.needs ?? []);
		return [
			this.avatarSector,
			this.avatar?.place.sector ?? "",
			...told
		].filter((name) => name !== "");
	}
	at({ sector, entity }) {
		return this.sectors.get(sector)?.subjects.get(entity);
	}
	/** Returns the view's id for a place, or 0. */
	idOf(place) {
		return this.at(place)?.id ?? this.former.get(keyOf(place))?.id ?? 0;
	}
	apply(now, report) {
		const { sector: name, frame, outlook } = report;
		let sector = this.sectors.get(name);
		const isFirst = !sector;
		if (frame?.snapshot) {
			sector ??= {
				subjects: /* @__PURE__ */ new Map(),
				outlook: void 0,
				stale: false
			};
			sector.stale = false;
			this.sectors.set(name, sector);
		}
		if (!sector) return;
		if (outlook) sector.outlook = {
			...outlook,
			arrivals: []
		};
		if (frame?.snapshot) {
			this.planSwitch(now, isFirst);
			this.loseTrack(name);
		}
		if (frame) {
			const former = new Map(outlook?.arrivals.map((arrival) => [arrival.entity, arrival.former]));
			this.takeGone(now, sector, report);
			this.takeMoves(now, sector, frame);
			for (const entity of frame.born) this.takeBorn(now, sector, {
				sector: name,
				entity
			}, former.get(entity) ?? []);
		}
		const avatar = outlook && sector.subjects.get(outlook.avatar);
		if (avatar?.present) this.setAvatar(avatar, outlook?.isCell ?? false);
	}
	/** Is told that a sector's frames have ceased for a while. */
	interrupt(name) {
		const sector = this.sectors.get(name);
		if (sector) sector.stale = true;
	}
	/** Is told that the connection has gone. No later snapshot has a place that an entity had left by now, but a server that stores nothing may use its id again. */
	interruptAll() {
		for (const sector of this.sectors.values()) sector.stale = true;
		this.former.clear();
	}
	/** Forgets a sector, and returns what that changes. */
	drop(now, name) {
		const sector = this.sectors.get(name);
		if (!sector) return [];
		for (const subject of inOrder(sector)) this.sendAway(subject, now);
		if (this.home?.sector === name && !this.home.isCell) {
			this.home = void 0;
			this.reviewAll();
		}
		const changes = this.settle(now);
		this.sectors.delete(name);
		return changes;
	}
	/** Does what is due, and returns the changes since the last call. */
	settle(now) {
		for (const [key, { expires }] of this.former) {
			if (expires > now) break;
			this.former.delete(key);
		}
		if (this.switchAt < 1e400 && !this.hasStale() && !this.isLoading()) this.switchAt = Math.min(this.switchAt, now + switchAfter);
		if (this.switchAt <= now) {
			this.switchAt = 1e400;
			for (const subject of this.waiting.splice(0)) {
				if (!subject.present && subject.root === 0) subject.until = now;
				subject.held = false;
				this.dirty.push(subject);
			}
		}
		this.away = this.away.filter((subject) => {
			if (!subject.present && subject.until <= now && this.at(subject.place) === subject) this.remove(subject);
			return !subject.present && subject.until > now;
		});
		const changes = [];
		for (const subject of this.dirty.splice(0)) {
			const to = this.isToShow(subject) ? subject.place : void 0;
			if (!samePlace(to, subject.shown)) changes.push({
				id: subject.id,
				from: subject.shown,
				to
			});
			subject.shown = to;
		}
		return changes;
	}
	/** Follows a snapshot, which may be its sector's first. */
	planSwitch(now, isFirst) {
		if (this.switchAt === 1e400 && (!isFirst || this.hasStale())) this.switchAt = now + maxTransit;
	}
	hasStale() {
		return [...this.sectors.values()].some((sector) => sector.stale);
	}
	/** Whether a sector that is needed has yet to send its first snapshot. */
	isLoading() {
		return this.needed().some((name) => !this.sectors.has(name));
	}
	/**
	* Has the trees that left a sector before its new snapshot count as what that lacks. The news of what became of
	* them may be lost, and one that has gone on unseen comes back as another entity.
	*/
	loseTrack(sector) {
		for (const subject of this.away) {
			if (subject.root === 0 || subject.place.sector !== sector || samePlace(this.avatar?.place, {
				sector,
				entity: subject.root
			})) continue;
			subject.root = 0;
			this.waiting.push(subject);
		}
	}
	/** Has the members of a tree in transit leave as soon as what is new enters, which may be they under other ids. */
	loseTree(now, root) {
		for (const subject of this.away) {
			if (subject.root !== root.entity || subject.place.sector !== root.sector) continue;
			subject.root = 0;
			if (this.switchAt === 1e400) subject.until = now;
			else this.waiting.push(subject);
		}
	}
	sendAway(subject, until) {
		subject.present = false;
		subject.until = until;
		this.away.push(subject);
	}
	takeGone(now, { subjects }, { sector, frame, gone, roots }) {
		for (const entity of gone) {
			const subject = subjects.get(entity);
			if (!subject) continue;
			subject.root = roots.get(entity) ?? 0;
			if (subject.root !== 0) this.sendAway(subject, now + (samePlace(this.avatar?.place, {
				sector,
				entity: subject.root
			}) ? maxAvatarTransit : maxTransit));
			else if (frame?.snapshot) {
				this.sendAway(subject, now + maxTransit);
				this.waiting.push(subject);
			} else this.sendAway(subject, now);
		}
	}
	/** Cuts short the wait for the trees that are not going to show in another sector. */
	takeMoves(now, { outlook }, { sector, moves }) {
		for (const [position, { kind, entity, other, there }] of moves.entries()) {
			const isBack = kind === "returned" && !moves.slice(position).some((move) => move.kind === "left" && move.entity === entity);
			const isWatched = this.sectors.has(other) || outlook?.needs.includes(other);
			if (!isBack && !(kind === "delivered" && (there === 0 || !isWatched))) continue;
			for (const subject of this.away) if (subject.root === entity && subject.place.sector === sector) subject.until = Math.min(subject.until, isBack ? now : now + grace);
		}
	}
	takeBorn(now, sector, place, former) {
		if (this.former.has(keyOf(place))) return;
		let subject = this.at(place);
		for (const old of former) {
			const earlier = this.at(old);
			if (!subject) subject = earlier;
			else if (earlier && earlier !== subject) this.sendAway(earlier, now);
		}
		const { avatar } = this;
		if (!subject && avatar && place.entity === sector.outlook?.avatar && (!avatar.present || this.sectors.get(avatar.place.sector)?.stale)) {
			subject = avatar;
			this.loseTree(now, avatar.place);
		}
		if (!subject) {
			subject = {
				id: this.newId(),
				place,
				present: true,
				until: 0,
				root: 0,
				held: this.switchAt < 1e400,
				shown: void 0
			};
			if (subject.held) this.waiting.push(subject);
		}
		for (const key of former.map(keyOf)) if (!this.former.has(key)) this.former.set(key, {
			id: subject.id,
			expires: now + formerMemory
		});
		this.sectors.get(subject.place.sector)?.subjects.delete(subject.place.entity);
		Object.assign(subject, {
			place,
			present: true,
			root: 0
		});
		sector.subjects.set(place.entity, subject);
		this.dirty.push(subject);
	}
	isNearHome(sector, isCell) {
		return this.home?.sector === sector || isCell && this.home?.isCell === true;
	}
	setAvatar(subject, isCell) {
		const elsewhere = !this.isNearHome(subject.place.sector, isCell);
		this.avatar = subject;
		this.home = {
			sector: subject.place.sector,
			isCell
		};
		if (elsewhere) this.reviewAll();
	}
	reviewAll() {
		for (const [, sector] of [...this.sectors].sort(([a], [b]) => a < b ? -1 : 1)) for (const subject of inOrder(sector)) this.dirty.push(subject);
	}
	newId() {
		const freed = this.free.pop();
		return freed === void 0 ? ++this.lastIndex * generations : freed + 1;
	}
	remove(subject) {
		this.sectors.get(subject.place.sector)?.subjects.delete(subject.place.entity);
		this.dirty.push(subject);
		if (subject.id % generations < generations - 1) this.free.push(subject.id);
		if (this.avatar === subject) this.avatar = void 0;
	}
	isToShow(subject) {
		const { place, held, present, shown } = subject;
		if (this.at(place) !== subject || held || !present && !samePlace(shown, place)) return false;
		return !this.home || this.isNearHome(place.sector, this.sectors.get(place.sector)?.outlook?.isCell ?? false);
	}
};
// src/view/view.ts
/** How often the view looks at the clock while it waits for time to pass, in milliseconds. */
var beat = 50;
/**
* All that the player sees as one world, whichever sectors have it. `Client.view` gives it, and it is read as a mirror is.
*
* An entity keeps its id as it crosses between sectors, and so do the members of its tree. Entity fields and edges have the
* view's ids. So `observeQuery` hears of what comes into sight and leaves it, and not of crossings. Between two sectors an entity
* stays as it was, for up to two seconds. With an avatar, the view has the avatar's sector and, if that is a cell, the other
* watched cells. Otherwise it has all watched sectors. Resources are only in the mirrors.
*/
var View = class extends Mirror {
	client;
	calls;
	/** @internal The entities that the last frame has given another place. */
	crossings = [];
	tracker = new Tracker();
	needs;
	/** Where each entity is shown from. */
	places = /* @__PURE__ */ new Map();
	avatars = new Listeners();
	/** What has changed since the subscribers last heard. */
	unpublished = new ChangeSet();
	announced = 0;
	avatarKey = "";
	mapSize;
	timer;
	reviewing = false;
	/** @internal */
	constructor(client, calls) {
		super("");
		this.client = client;
		this.calls = calls;
		this.needs = new Needs(client, this.tracker);
		this.head.status = "loading";
		client.watches.ended.add((sector) => {
			if (["unwatched", "refused"].includes(client.mirror(sector).status)) this.merge(this.tracker.drop(performance.now(), sector));
			else this.tracker.interrupt(sector);
			this.review();
		});
		client.connection.changes.add(({ status }) => {
			if (status !== "open") this.tracker.interruptAll();
			this.review();
		});
	}
	/** The player's avatar, or 0 while the view lacks it. */
	get avatar() {
		const { avatar } = this.tracker;
		return avatar?.shown ? avatar.id : 0;
	}
	/** Calls a listener when `avatar` changes, which it does not as the avatar crosses. */
	onAvatar(listener) {
		return this.avatars.add(listener);
	}
	/** Returns the sector that has an entity of the view, or last had it, and its id there. */
	place(entity) {
		return this.places.get(entity);
	}
	/** Returns the view's id for an entity of a sector, such as one that an event names, or 0 if the view lacks it. */
	find(place) {
		const id = this.tracker.idOf(place);
		return this.places.has(id) ? id : 0;
	}
	/**
	* Is `Client.command` for the player's avatar, wherever that is. It waits for the view to have the avatar, and rejects as
	* `cancelled` after 30 seconds without.
	*
	* Entities in the value have the view's ids. The avatar's sector gets its own as they are, and those of a neighbouring cell as
	* ghosts. Any other is a TypeError. If the avatar crosses first, the command goes after it with the ids that hold there. It
	* rejects as `moved` if an entity has none, or if that takes over five seconds.
	*/
	command(type, value, options = {}) {
		return this.call(type, value, options);
	}
	/** Is `Client.request` for the player's avatar, as `command` is. Entities in the answer have the ids of the avatar's sector. */
	request(type, value, options = {}) {
		return this.call(type, value, options);
	}
	/** @internal The size of a map that wraps, unless the avatar is off the map. */
	get period() {
		return this.tracker.home?.isCell === false ? void 0 : this.mapSize;
	}
	/** @internal Reports whether a sector's entity is the one that the view has, be it still in that mirror or not. */
	shows(place) {
		return samePlace(this.tracker.at(place)?.shown, place);
	}
	/** @internal Takes an Avatar message. */
	setAvatar(sector, key) {
		this.tracker.avatarSector = sector;
		this.avatarKey = key;
		this.client.watches.retry(sector);
		this.review();
	}
	/** @internal Comes before a frame is applied. It returns the root of each entity whose tree leaves. */
	prepare(mirror, { moves }) {
		const roots = /* @__PURE__ */ new Map();
		for (const { kind, entity: root } of moves) if (kind === "left" && mirror.alive(root)) for (const member of [root, ...mirror.descendants(root)]) roots.set(member, root);
		return roots;
	}
	/** @internal Follows a mirror that has taken a message. Nobody hears of that until `review`. */
	apply({ sector }, outlook, applied) {
		const now = performance.now();
		const { frame, changes = new ChangeSet(), roots = /* @__PURE__ */ new Map() } = applied ?? {};
		const [X = 0, Y = 0, Z = 0] = outlook?.period ?? [];
		if (X || Y || Z) this.mapSize = {
			X,
			Y,
			Z
		};
		this.tracker.apply(now, {
			sector,
			outlook,
			frame,
			gone: [...changes.gone].sort((a, b) => a - b),
			roots
		});
		const settled = this.tracker.settle(now);
		this.crossings = settled.flatMap(({ from, to }) => from && to ? [{
			from,
			to
		}] : []);
		this.merge(settled);
		for (const type of this.types()) {
			const named = namedAs(type);
			const touched = frame?.snapshot && (type.kind === "relation" || hasEntities(type.schema)) ? frame.born : changes.of(named);
			for (const entity of touched) this.copy(type, {
				sector,
				entity
			});
		}
	}
	/** @internal Does what is due, tells the listeners, and watches what is needed. */
	review() {
		if (this.reviewing) return;
		this.reviewing = true;
		const now = performance.now();
		this.merge(this.tracker.settle(now));
		if (!this.client.connection.ended) this.needs.review(now);
		this.reviewing = false;
		this.calls.readdress();
		this.announce();
		if (this.timer !== void 0 || this.client.connection.ended || !(this.tracker.isWaiting || this.needs.lingers)) return;
		this.timer = setTimeout(() => {
			this.timer = void 0;
			this.review();
		}, beat);
	}
	announce() {
		const sectors = [...this.tracker.sectors.values()];
		const status = sectors.length === 0 ? "loading" : sectors.some((sector) => sector.stale) ? "stale" : "live";
		const changes = this.unpublished;
		if (status !== this.head.status || changes.born.size + changes.gone.size > 0 || !changes.values[Symbol.iterator]().next().done) {
			this.head.status = status;
			this.unpublished = new ChangeSet();
			this.publish(changes);
		}
		if (this.announced === this.avatar) return;
		this.announced = this.avatar;
		this.avatars.emit(this.announced);
	}
	types() {
		return this.client.connection.manifest.filter(({ kind }) => kind === "component" || kind === "relation" || kind === "key");
	}
	merge(changes) {
		if (changes.length === 0) return;
		const gone = changes.filter(({ to }) => !to).map(({ id }) => id);
		for (const id of gone) this.places.delete(id);
		this.store.remove(new Set(gone.map(indexOf)), this.unpublished);
		for (const { id, from, to } of changes) {
			if (to) this.places.set(id, to);
			if (!to || from) continue;
			this.store.ids.set(indexOf(id), id);
			this.unpublished.born.add(id);
		}
		for (const type of this.types()) for (const { to } of changes) {
			if (!to) continue;
			this.copy(type, to);
			const sources = type.kind === "relation" ? this.client.mirror(to.sector).store.sources.get(type)?.get(to.entity) : void 0;
			for (const entity of sources ?? []) this.copy(type, {
				sector: to.sector,
				entity
			});
		}
	}
	/** Gives the entity that is shown from a place what its mirror has of one type. */
	copy(type, place) {
		const subject = this.tracker.at(place);
		if (!subject?.present || !subject.shown) return;
		const named = namedAs(type);
		const rename = (entity) => this.tracker.idOf({
			sector: place.sector,
			entity
		});
		const there = this.client.mirror(place.sector).store.columns.get(named)?.get(place.entity);
		let value = there;
		if (there !== void 0 && type.kind === "relation") {
			const shown = there.map((edge) => ({
				target: rename(edge.target),
				value: renamed(type.schema, edge.value, rename)
			})).filter((edge) => this.places.has(edge.target));
			value = shown.length > 0 ? shown : void 0;
		} else if (there !== void 0) value = renamed(type.schema, there, rename);
		if (!equal(this.store.columns.get(named)?.get(subject.id), value)) this.store.set(named, subject.id, value, this.unpublished);
	}
	async call(type, value, { signal }) {
		let last;
		const follow = () => {
			const place = this.places.get(this.avatar);
			if (!place || this.avatarKey === "" || samePlace(place, last)) return void 0;
			last = place;
			return {
				sector: place.sector,
				key: this.avatarKey,
				value: this.forSector(place.sector, type, value)
			};
		};
		return (await this.calls.start({
			type,
			sector: "",
			key: "",
			...follow(),
			signal,
			follow
		})).value;
	}
	/** Returns a value with the ids by which a sector knows its entities. */
	forSector(sector, { kind, name }, value) {
		const schema = this.client.connection.manifest.find((type) => type.kind === kind && type.name === name)?.schema;
		const rename = (id) => {
			const place = this.places.get(id);
			const offset = place?.sector === sector ? 0 : this.tracker.sectors.get(sector)?.outlook?.neighbours.find((cell) => cell.sector === place?.sector)?.entity;
			if (!place || offset === void 0) throw new TypeError(`${name} holds the entity ${id}, which is neither in the avatar's sector nor in a cell beside it`);
			return offset + place.entity;
		};
		return schema ? renamed(schema, value, rename) : value;
	}
};
function namedAs(type) {
	return type.kind === "key" ? Key : type;
}
// src/watches.ts
function isEvent(entry, type) {
	return entry.kind === "event" && entry.name === type.name;
}
/** How many handoffs are remembered, so that one which both sectors tell of is reported once. */
var maxReported = 4096;
/** Keeps the mirrors of the watched sectors filled. */
var Watches = class {
	connection;
	entries = new Listeners();
	/** Hears before the frame's state is applied, so a tree that has left can still be read. */
	moves = new Listeners();
	/** Hears before a snapshot is applied, so what that lacks can still be read. */
	snapshots = new Listeners();
	/** Hears after it is applied, and before the mirror's subscribers do. A frame is `afterGap` if the mirror was not live. */
	frames = new Listeners();
	/** Hears next, and also of a state that has no frame. */
	updates = new Listeners();
	/** Hears of a sector whose frames have ceased, though the connection holds. */
	ended = new Listeners();
	handoffs = new Listeners();
	/** Follows the mirrors, once it has been asked for. */
	view;
	sectors = /* @__PURE__ */ new Map();
	reported = /* @__PURE__ */ new Set();
	/** Each watch asks for the states of the player's entity. */
	control = false;
	constructor(connection) {
		this.connection = connection;
	}
	of(sector) {
		return ensure(this.sectors, sector, () => ({
			mirror: new Mirror(sector),
			holders: 0,
			resume: 0,
			failures: 0
		}));
	}
	held() {
		return [...this.sectors.values()].filter((w) => w.holders > 0);
	}
	mirror(sector) {
		return this.of(sector).mirror;
	}
	mirrors() {
		return this.held().map((w) => w.mirror);
	}
	hold(sector) {
		const w = this.of(sector);
		if (w.holders++ === 0) {
			this.sendWatch(w);
			w.mirror.mark("loading");
		}
		let held = true;
		return () => {
			if (!held) return;
			held = false;
			if (--w.holders > 0) return;
			clearTimeout(w.timer);
			w.resume = w.failures = 0;
			this.connection.send({
				kind: "unwatch",
				sector
			});
			w.mirror.mark("unwatched");
			this.ended.emit(sector);
		};
	}
	sendWatch(w) {
		clearTimeout(w.timer);
		if (this.control) this.connection.send({
			kind: "control",
			sector: w.mirror.sector,
			on: true
		});
		this.connection.send({
			kind: "watch",
			sector: w.mirror.sector,
			resume: w.resume,
			edits: true
		});
	}
	setControl(on) {
		this.control = on;
		for (const { sector } of this.mirrors()) this.connection.send({
			kind: "control",
			sector,
			on
		});
	}
	/** Asks for every sector on a new connection, or for the refused ones when the player's roles have changed. */
	rewatch(which) {
		for (const w of this.held()) if (which === "all" || w.mirror.status === "refused") this.sendWatch(w);
	}
	/** Asks for a sector again, if that has been refused. */
	retry(sector) {
		const w = this.sectors.get(sector);
		if (w?.mirror.status === "refused") this.sendWatch(w);
	}
	interrupt() {
		for (const w of this.held()) {
			clearTimeout(w.timer);
			if (w.mirror.status === "live") w.mirror.mark("stale");
		}
	}
	unwatched({ sector, again, reason }) {
		const w = this.sectors.get(sector);
		if (!w || w.holders === 0) return;
		clearTimeout(w.timer);
		if (again) w.timer = setTimeout(() => {
			this.sendWatch(w);
		}, backoff(this.connection.timing, w.failures++));
		w.mirror.mark(!again ? "refused" : ["live", "stale"].includes(w.mirror.status) ? "stale" : "loading", reason);
		this.ended.emit(sector);
	}
	apply(sector, message, bytes, outlook) {
		const [frame, state] = message?.kind === "frame" ? [message] : [message?.frame, message];
		const w = this.sectors.get(sector);
		if (!w || w.holders === 0 || w.mirror.status !== "live" && !frame?.snapshot) return;
		const { mirror } = w;
		if (!frame) {
			if (outlook) this.view?.apply(mirror, outlook);
			if (state) this.updates.emit({
				mirror,
				frame,
				state,
				fresh: /* @__PURE__ */ new Set(),
				bytes
			});
			if (outlook) this.view?.review();
			return;
		}
		const { tick } = frame;
		const afterGap = mirror.status !== "live";
		const commit = mirror.store.prepare(frame);
		clearTimeout(w.timer);
		w.failures = 0;
		const events = frame.events.filter((e) => e.number === 0 || e.number >= w.resume || frame.lastEvent + 1 < w.resume);
		w.resume = frame.lastEvent + 1;
		if (frame.gap) this.entries.emit({
			kind: "gap",
			sector
		});
		for (const { number, type, value } of events) this.entries.emit({
			kind: "event",
			name: type.name,
			payload: value,
			sector,
			number,
			tick
		});
		for (const move of frame.moves) if (move.kind === "delivered") this.retry(move.other);
		for (const move of frame.moves) this.moves.emit({
			mirror,
			move
		});
		if (w.resume !== 0) {
			if (frame.snapshot) this.snapshots.emit({
				mirror,
				frame
			});
			const roots = this.view?.prepare(mirror, frame);
			const changes = commit();
			Object.assign(mirror.head, {
				status: this.connection.ended ? "stale" : "live",
				reason: "",
				tick,
				time: frame.time / 1e3
			});
			if (roots) this.view?.apply(mirror, outlook, {
				frame,
				changes,
				roots
			});
			this.frames.emit({
				mirror,
				frame,
				changes,
				afterGap
			});
			if (this.updates.size > 0) this.updates.emit({
				mirror,
				frame,
				state,
				fresh: new Set(events),
				bytes
			});
			mirror.publish(changes);
			this.view?.review();
		}
		for (const move of frame.moves) this.report(sector, move);
	}
	report(sector, { kind, entity, other, there }) {
		if (kind !== "arrived" && kind !== "delivered" || entity === 0 || there === 0) return;
		const near = {
			sector,
			entity
		};
		const far = {
			sector: other,
			entity: there
		};
		const handoff = kind === "arrived" ? {
			from: far,
			to: near
		} : {
			from: near,
			to: far
		};
		const id = JSON.stringify(handoff);
		if (this.reported.delete(id)) return;
		this.reported.add(id);
		for (const oldest of this.reported) {
			if (this.reported.size <= maxReported) break;
			this.reported.delete(oldest);
		}
		this.handoffs.emit(handoff);
	}
};
// src/client.ts
/** One player's connection to a host. It connects at once, and again whenever the connection breaks. */
var Client = class {
	options;
	/** @internal */
	watches;
	/** @internal */
	connection;
	/** @internal The control that was made last, which may have stopped. */
	steering;
	/** @internal Hears when that goes by another sector. */
	crossings = new Listeners();
	/** @internal Those that have not stopped, oldest first. */
	motions = [];
	calls;
	sessions = new Listeners();
	current;
	constructor(options) {
		this.options = options;
		this.connection = new Connection(options, (message, bytes) => {
			this.receive(message, bytes);
		});
		this.watches = new Watches(this.connection);
		this.calls = new Calls(this.connection);
		this.connection.changes.add(({ status, reason }) => {
			if (status === "open") {
				if (this.watches.view) this.connection.send({
					kind: "follow",
					on: true
				});
				this.watches.rewatch("all");
				this.calls.resend();
				return;
			}
			this.watches.interrupt();
			if (this.connection.ended) this.calls.abandonAll(reason || `the connection is ${status}`, "all");
		});
	}
	get state() {
		return this.connection.state;
	}
	/** Is undefined until the first welcome. */
	get session() {
		return this.current;
	}
	onState(listener) {
		return this.connection.changes.add(listener);
	}
	/** Calls a listener after each welcome, and when the player's roles change. */
	onSession(listener) {
		return this.sessions.add(listener);
	}
	/** Resolves once the connection is open. It rejects with a CallError that says why not, if that ends for good or the signal aborts. */
	ready({ signal } = {}) {
		return new Promise((resolve, reject) => {
			const check = () => {
				const { status, reason } = this.state;
				if (status === "open" && this.current) resolve(this.current);
				else if (this.connection.ended || signal?.aborted) reject(new CallError("cancelled", `the connection's status is ${status}${reason && ": "}${reason}`));
				else return;
				stop();
				signal?.removeEventListener("abort", check);
			};
			const stop = this.onState(check);
			signal?.addEventListener("abort", check);
			check();
		});
	}
	/** Ends the connection for good, and rejects the calls that are waiting. The mirrors keep what they have. */
	close() {
		this.connection.stop({
			status: "closed",
			reason: ""
		});
	}
	/**
	* Returns all that the player sees as one world, which is always the same object. From the first call on the player is present, so
	* that their avatar is made or comes back, and the client watches the sectors that they need: those of their avatar, their sights
	* and the entity that they control, and the cells which those reach. In a game with no avatars, watch one sector where they have something.
	*/
	view() {
		if (this.watches.view) return this.watches.view;
		const view = new View(this, this.calls);
		this.watches.view = view;
		this.connection.send({
			kind: "follow",
			on: true
		});
		this.watches.rewatch("all");
		return view;
	}
	/** Fills a sector's mirror and keeps it current, across connections, until stopped. */
	watch(sector) {
		return {
			stop: this.watches.hold(sector),
			mirror: this.mirror(sector)
		};
	}
	/** Returns a sector's mirror, which is always the same object, and is empty unless the sector is watched. */
	mirror(sector) {
		return this.watches.mirror(sector);
	}
	/** Returns the mirrors of the watched sectors. */
	mirrors() {
		return this.watches.mirrors();
	}
	/** Returns where a live mirror shows a key, or undefined. Mirrors have keys only if the game calls `game.ReplicateKeys`. */
	lookup(key) {
		for (const mirror of this.mirrors()) {
			const entity = mirror.status === "live" ? mirror.lookup(key) : void 0;
			if (entity !== void 0) return {
				sector: mirror.sector,
				entity
			};
		}
	}
	/** Calls a listener with the watched sectors' events of a type, each before the state that it led to is applied. */
	onEvent(type, listener) {
		return this.onLog((entry) => {
			if (isEvent(entry, type)) listener(entry);
		});
	}
	/** Calls a listener with every event, and with a gap wherever some have been missed. */
	onLog(listener) {
		return this.watches.entries.add(listener);
	}
	/** Calls a listener once for each handoff into or out of a watched sector. The mirror at `to` may not have the entity yet. */
	onHandoff(listener) {
		return this.watches.handoffs.add(listener);
	}
	/** Keeps track of an entity, given by its place or key, and watches whichever sector has it. */
	follow(subject) {
		return new Follower(this, subject);
	}
	/**
	* Steers the entity that has the player's `game.Controller`, and stops the client's earlier control. Call `view`, or watch the sector
	* where the entity starts; from there on the control watches whichever has it.
	*
	* `sample` is called once a tick, but not while the tab is hidden or the control is not active. A key therefore shows
	* within a tick and a drawn frame, or sooner with `sampleNow`. A press can fall between two samples, so remember it until
	* the next. If `sample` throws, or its value does not fit the type or 256
	* bytes, that is logged and counts as the zero input.
	*
	* With a predictor, a `Motion` draws the entity, what is attached to it and what it spawns ahead of the server. Until
	* that has loaded, and if it fails, they are interpolated. Each input tells the server which moment the newest `Motion`
	* last drew, which is what `SpaceAsSeen` goes back to.
	*/
	control(type, sample, options = {}) {
		const earlier = this.steering;
		const sector = earlier?.place?.sector;
		const claim = sector === void 0 ? void 0 : this.watch(sector);
		earlier?.stop();
		this.steering = new Controller(this, type, sample, options, sector);
		claim?.stop();
		return this.steering;
	}
	/**
	* Sends a command, which is applied at most once however often it must be resent. The promise resolves, with the
	* handler's result if there is one, once the watched mirrors show the effect. It rejects with a CallError, or with a
	* TypeError if the value does not fit the type or the address. Do not change the value meanwhile.
	*
	* Commands apply in the order given, through retries, reconnections and handoffs. The one exception is that a command
	* with no key does not hold up those for other sectors. One that is rejected or given up does not stop the later ones.
	*/
	command(type, value, to, options = {}) {
		return this.call(type, value, to, options);
	}
	/** Asks a read-only question. It is addressed, and fails, as a command does. */
	request(type, value, to, options = {}) {
		return this.call(type, value, to, options);
	}
	/** Asks which sector has the entity with a key. It rejects with a CallError if none has, or `game.Locatable` does not allow it. */
	async locate(key, options = {}) {
		return (await this.calls.start({
			sector: "",
			key,
			signal: options.signal
		})).reason;
	}
	async call(type, value, to, { signal }) {
		const { sector = "", key = "" } = isRecord(to) ? to : {};
		if (typeof sector !== "string" || typeof key !== "string" || sector + key === "") throw new TypeError(`the address of ${type.name} must be { sector }, { key } or both, as strings`);
		const seenIn = sector === "" ? this.lookup(key)?.sector : void 0;
		return (await this.calls.start({
			type,
			value,
			sector,
			key,
			seenIn,
			signal
		})).value;
	}
	receive(message, bytes) {
		switch (message.kind) {
			case "welcome":
				this.welcome(message);
				break;
			case "frame":
			case "controlled":
				this.watches.apply(message.sector, message, bytes);
				break;
			case "followed":
				this.watches.apply(message.sector, decodeRest(message, this.connection.manifest), message.rest, message.outlook);
				break;
			case "avatar":
				this.watches.view?.setAvatar(message.sector, message.key);
				break;
			case "result":
			case "answer":
				this.calls.handleOutcome(message);
				break;
			case "unwatched":
				this.watches.unwatched(message);
				break;
			case "roles":
				this.watches.rewatch("refused");
				if (this.current) this.sessions.emit(this.current = {
					...this.current,
					roles: message.roles
				});
		}
	}
	welcome(welcome) {
		const reason = this.options.types.map((type) => mismatch(welcome.manifest, type)).find(Boolean);
		if (reason) {
			this.connection.stop({
				status: "outdated",
				reason
			});
			return;
		}
		if (this.current?.player !== welcome.player) this.calls.abandonAll("the client has reconnected as another player", "in doubt");
		const { player, roles, sectors, surfaces } = welcome;
		const session = this.current = {
			player,
			roles,
			sectors,
			surfaces,
			tickInterval: welcome.tickNanos / 1e6
		};
		this.calls.ids.setClock(welcome.clockMicros);
		this.connection.opened();
		this.sessions.emit(session);
	}
};
// src/delay.ts
/** The longest time between two frames, or two ticks if that is more, that counts towards their cadence. After a longer one the sector has been at rest. */
var maxGap = 300;
/** How late a frame may be and still count as jitter. A later one means a stall, which no delay would hide. */
var maxLateness = 250;
/** About how long the longest wait is remembered. */
var memory = 4e3;
/** Is added to the longest wait. */
var margin = 10;
/** By what share the drawn time may run faster or slower than the page's clock. */
var maxSlew = .1;
/**
* How far to draw behind the frames, so that there is nearly always a later one to move towards. It covers their cadence and
* their jitter, and changes smoothly. One serves all sectors, so that what lies on both sides of a border is drawn at one moment.
*/
var AdaptiveDelay = class {
	tick;
	/** The longest recent wait for a frame. */
	longest;
	/** The delay as of `since`, from which it moves towards the longest wait and the margin. */
	delay;
	since;
	/** It starts at three ticks. */
	constructor(tick) {
		this.tick = tick;
		this.delay = 3 * tick;
		this.longest = this.delay - margin;
	}
	/** Takes a frame that comes `wait` after the one before it was due, and `gap` after that by its sector's clock. */
	observe(now, wait, gap) {
		if (!(gap > 0 && gap <= Math.max(maxGap, 2 * this.tick) && wait - gap <= maxLateness)) return;
		const elapsed = Math.min(now - (this.since ?? now), gap);
		this.delay = this.at(now);
		this.since = now;
		this.longest = Math.max(wait, this.longest + (wait - this.longest) * Math.min(elapsed / memory, 1));
	}
	at(now) {
		const reach = Math.max(now - (this.since ?? now), 0) * maxSlew;
		return this.delay + Math.min(Math.max(this.longest + margin - this.delay, -reach), reach);
	}
};
// src/track.ts
/** An entity's recent local poses, on the page's clock. */
var Track = class Track {
	/** They ascend in time, and there is at least one. */
	samples;
	last;
	/** The last sample is of an arrival, whose time may be up to a tick early. */
	provisional = false;
	constructor(at, pose) {
		this.samples = [this.last = {
			at,
			pose
		}];
	}
	get latest() {
		return this.last.pose;
	}
	/** Adds a pose, which the entity sets out for no earlier than `from`. What lies before `playhead` is forgotten. A provisional one is replaced by the next. */
	add(at, pose, from, playhead, provisional = false) {
		const start = Math.max(from, playhead);
		if (start > this.last.at) this.samples.push({
			at: start,
			pose: this.last.pose
		});
		else if (at <= this.last.at && this.samples.length > 1) this.samples.pop();
		else if (this.provisional && (this.samples.at(-2)?.at ?? -1e400) >= playhead) this.samples.pop();
		this.provisional = provisional;
		this.samples.push(this.last = {
			at: Math.max(at, start, this.last.at),
			pose
		});
		while ((this.samples[1]?.at ?? 1e400) <= playhead) this.samples.shift();
	}
	/** Returns the pose at a time. It holds the first and the last, and never guesses beyond them. */
	sample(time) {
		let before;
		for (const after of this.samples) {
			if (after.at > time) return before && before.pose !== after.pose ? blend(before.pose, after.pose, (time - before.at) / (after.at - before.at)) : after.pose;
			before = after;
		}
		return this.last.pose;
	}
	/** Returns a track with each pose rewritten. */
	map(rewrite) {
		const copy = new Track(this.last.at, rewrite(this.last.pose));
		copy.samples = [...this.samples.slice(0, -1).map(({ at, pose }) => ({
			at,
			pose: rewrite(pose)
		})), copy.last];
		return copy;
	}
};
/** How many milliseconds behind the playhead a clock can still tell the sector's time. An unconsumed input is seldom older. */
var markMemory = 2e3;
/** Places a sector's frames on the page's clock, evenly spaced however they were delayed on the way. */
var FrameClock = class {
	/** When the last frame counts as having come. */
	at = -1e400;
	/** When the last frame with an earlier time does. */
	before = -1e400;
	/** The sector's time in the last frame. */
	time = NaN;
	/** The recent frames' times, on the page's clock and the sector's. */
	marks = [];
	/** The page's time less the sector's. It drops to that of the promptest frame, and rises slowly. */
	lead = 1e400;
	/** No frame is placed more than `slack` before its arrival. */
	advance(time, arrival, slack) {
		if (time === this.time && this.at >= arrival - slack) return;
		const lead = arrival - time;
		this.lead = lead < this.lead ? lead : Math.max(this.lead + (lead - this.lead) * .02, lead - slack);
		this.time = time;
		this.before = this.at;
		this.at = Math.max(this.at, time + this.lead);
		this.marks.push({
			at: this.at,
			time
		});
		while ((this.marks[1]?.at ?? 1e400) < this.at - slack - markMemory) this.marks.shift();
	}
	/** Returns the sector's time that a time of the page's clock shows, which is never past the last frame's. Before any frame it is undefined. */
	timeAt(at) {
		const next = this.marks.findIndex((mark) => mark.at > at);
		const after = this.marks[next];
		if (!after) return this.marks.at(-1)?.time;
		const before = this.marks[next - 1];
		if (!before) return after.time - (after.at - at);
		return before.time + (after.time - before.time) * (at - before.at) / (after.at - before.at);
	}
};
// src/motion.ts
/** What is kept for drawing one sector. */
var SectorState = class {
	clock = new FrameClock();
	tracks = /* @__PURE__ */ new Map();
	/** The trees that have left, by root. */
	inTransit = /* @__PURE__ */ new Map();
	/** The entities that another sector has shown to have arrived before this one has shown them leave. */
	superseded = /* @__PURE__ */ new Set();
};
/** How many milliseconds a tree is drawn for while it is in no sector. */
var maxTransitTime = 2e3;
/** How many milliseconds a page may go without drawing, and still count as showing what it last drew. */
var maxPictureAge = 500;
var zero = {
	X: 0,
	Y: 0,
	Z: 0
};
/** Returns the source of a predicted spawn that no mirror has. */
function alone(world) {
	return {
		world,
		tracks: /* @__PURE__ */ new Map(),
		until: 1e400
	};
}
/** Reports whether an entity's local pose is relative to another's. A parent whose pose is hidden counts as the world. */
function isAttached(world, entity) {
	const parent = world.target(entity, AttachedTo);
	return parent !== 0 && world.has(parent, Local);
}
/** Returns the whole periods that bring a position as near to another as it can be. */
function laps(from, to, period) {
	const along = (axis) => period[axis] && period[axis] * Math.round((to[axis] - from[axis]) / period[axis]);
	return {
		X: along("X"),
		Y: along("Y"),
		Z: along("Z")
	};
}
/** Moves a track by whole periods, so that it ends as near to a position as it can. */
function unwrap(track, to, period) {
	const { X: x, Y: y, Z: z } = laps(track.latest.Position, to, period);
	return x || y || z ? track.map(({ Position: p, ...rest }) => ({
		...rest,
		Position: {
			X: p.X + x,
			Y: p.Y + y,
			Z: p.Z + z
		}
	})) : track;
}
/** A move names only the root, so what is attached below that is recognised by being the one part mounted at its position. */
function carryParts(source, oldRoot, world, root, carried) {
	const mounts = (of, parent) => {
		const parts = /* @__PURE__ */ new Map();
		for (const part of of.sources(parent, AttachedTo)) {
			const mount = JSON.stringify([of.get(part, Socket), of.get(part, Local)?.Position]);
			parts.set(mount, parts.has(mount) ? 0 : part);
		}
		return parts;
	};
	const pairs = /* @__PURE__ */ new Map([[root, oldRoot]]);
	for (const [parent, oldParent] of pairs) {
		const oldParts = mounts(source.world, oldParent);
		for (const [mount, part] of mounts(world, parent)) {
			const old = oldParts.get(mount) ?? 0;
			const track = source.tracks.get(old);
			if (part === 0 || !track) continue;
			pairs.set(part, old);
			carried.set(part, track.map((pose) => pose));
		}
	}
}
/**
* Gives world poses between frames, for all the sectors that a client watches. A tree that crosses a border is drawn once throughout.
* If the client has a view, it draws what that has. On a map that wraps, each pose is then the one nearest to the avatar.
*
* While `client.control` predicts, its entity and that one's spawns are drawn ahead of the server, with errors eased out, and
* what is attached to them follows. `pose` and `bodies` first sample an input that is due, so they may call the control's sampler and listeners.
*/
var Motion = class {
	client;
	options;
	sectors = /* @__PURE__ */ new Map();
	stops;
	now;
	adaptive = new AdaptiveDelay(0);
	/** The time for which poses were last asked. */
	drawnAt = -1e400;
	constructor(client, options = {}) {
		this.client = client;
		this.options = options;
		this.now = options.now ?? (() => performance.now());
		this.stops = [
			client.watches.moves.add(({ mirror, move }) => {
				if (move.kind === "left") this.depart(mirror, move);
				else if (move.kind === "delivered") this.deliver(mirror, move);
			}),
			client.watches.snapshots.add(({ mirror, frame }) => {
				if (this.view) this.keepLosses(mirror, frame);
			}),
			client.watches.frames.add(({ mirror, frame, changes, afterGap }) => {
				this.record(mirror, frame, changes, afterGap);
			}),
			client.watches.updates.add(({ mirror, frame, state }) => {
				if (state && !frame) this.advance(mirror.sector, state.time / 1e3, this.now());
			}),
			client.watches.ended.add((sector) => {
				if (client.mirror(sector).status === "unwatched") this.sectors.get(sector)?.tracks.clear();
			}),
			client.crossings.add(({ from }) => {
				this.supersede(from);
			}),
			() => {
				client.motions = client.motions.filter((motion) => motion !== this);
			}
		];
		client.motions.push(this);
	}
	stop() {
		for (const stop of this.stops.splice(0)) stop();
		this.sectors.clear();
	}
	/** Returns the world pose to draw an entity at, or undefined if it has no `transform.Local`, or is neither in its sector nor on its way from there. A number is an id of the view. */
	pose(of, now = this.now()) {
		this.poll();
		this.drawnAt = now;
		const place = typeof of === "number" ? this.view?.place(of) : of;
		if (!place) return void 0;
		const { sector, entity } = place;
		const predicted = this.client.steering?.ahead.find({
			sector,
			entity
		});
		const source = predicted && entity < 0 ? alone(predicted.world) : this.sourceOf(sector, entity, now);
		return source && !predicted?.gone ? this.poseIn(sector, source, entity, now) : void 0;
	}
	/** Returns every entity with a component and a `transform.Local`, in the watched sectors or between them, and the pose to draw it at. */
	bodies(type, now = this.now()) {
		this.poll();
		this.drawnAt = now;
		const ahead = this.client.steering?.ahead;
		const bodies = [];
		for (const mirror of this.client.mirrors()) {
			const { sector } = mirror;
			const { tracks, inTransit, superseded } = this.stateOf(sector);
			const predicted = ahead?.bodies().filter((body) => body.sector === sector && body.world.has(body.entity, type)) ?? [];
			const spawns = predicted.filter((body) => body.entity < 0).map((body) => alone(body.world));
			for (const source of [
				{
					world: mirror,
					tracks,
					until: 1e400
				},
				...inTransit.values(),
				...spawns
			]) {
				if (!this.shows(sector, source, now)) continue;
				const { world } = source;
				const gained = predicted.map((body) => body.entity).filter((entity) => world.alive(entity) && !world.has(entity, type));
				for (const entity of [...world.select({ with: [type] }), ...gained]) {
					const place = {
						sector,
						entity
					};
					const value = ahead ? ahead.get(world, place, type) : world.get(entity, type);
					const prediction = ahead?.find(place);
					const hidden = this.view && entity > 0 ? !this.view.shows(place) && !(prediction && !mirror.alive(entity)) : superseded.has(entity);
					if (value === void 0 || hidden || prediction?.gone) continue;
					const pose = this.poseIn(sector, source, entity, now);
					if (pose) bodies.push({
						sector,
						entity,
						id: this.view?.find(place) ?? 0,
						value,
						world,
						pose,
						predicted: prediction !== void 0
					});
				}
			}
		}
		return bodies;
	}
	/** How many milliseconds the interpolated poses lag the frames by at present. */
	get delay() {
		return this.delayAt(this.now());
	}
	/** @internal How many milliseconds ago the picture that the player has was drawn. For a page that draws nothing it is 0. */
	get pictureAge() {
		const age = Math.max(this.now() - this.drawnAt, 0);
		return age > maxPictureAge ? 0 : age;
	}
	/** @internal Returns the sector's time that was drawn some milliseconds ago, or undefined if it has sent no frame. */
	timeDrawn(sector, ago) {
		const then = this.now() - ago;
		return this.stateOf(sector).clock.timeAt(then - this.delayAt(then));
	}
	get view() {
		return this.client.watches.view;
	}
	get period() {
		return this.options.period ?? this.view?.period;
	}
	delayAt(now) {
		const tick = this.client.session?.tickInterval ?? 0;
		if (this.adaptive.tick !== tick) this.adaptive = new AdaptiveDelay(tick);
		return this.options.delay ?? this.adaptive.at(now);
	}
	/** Has the control sample what is due, and tells it what counts as a jump. A step over the edge of a map that wraps does. */
	poll() {
		const control = this.client.steering;
		if (!control) return;
		const { X, Y, Z } = this.period ?? zero;
		const least = Math.min(this.options.teleport ?? 1e400, X / 2 || 1e400, Y / 2 || 1e400, Z / 2 || 1e400);
		control.ahead.teleport = least === 1e400 ? 0 : least;
		control.poll();
	}
	/** Reports whether a source is drawn. The tree of the controlled entity is for as long as the control waits for that to arrive. */
	shows(sector, { world, until, root }, now) {
		if (this.view && root !== void 0 ? this.view.shows({
			sector,
			entity: root
		}) : until > now) return true;
		const place = this.client.steering?.place;
		return place?.sector === sector && world.alive(place.entity);
	}
	/** Stops drawing a tree where it was, as it shows in another sector. */
	supersede({ sector, entity }) {
		const { inTransit, superseded } = this.stateOf(sector);
		for (const [root, { world }] of inTransit) if (world.alive(entity)) inTransit.delete(root);
		const mirror = this.client.mirror(sector);
		if (mirror.alive(entity)) for (const old of [entity, ...mirror.descendants(entity)]) superseded.add(old);
	}
	stateOf(sector) {
		return ensure(this.sectors, sector, () => new SectorState());
	}
	/** Without a time, it also finds a tree that is drawn no more. */
	sourceOf(sector, entity, now) {
		const { tracks, inTransit } = this.stateOf(sector);
		const world = this.client.mirror(sector);
		if (world.alive(entity)) return {
			world,
			tracks,
			until: 1e400
		};
		return [...inTransit.values()].find((t) => (now === void 0 || this.shows(sector, t, now)) && t.world.alive(entity));
	}
	poseIn(sector, { world, tracks }, entity, now) {
		const playhead = now - this.delayAt(now);
		const pose = worldPose(world, entity, (at) => this.predictedPose({
			sector,
			entity: at
		}, now) ?? tracks.get(at)?.sample(playhead) ?? world.get(at, Local));
		const origin = this.options.origin?.(sector) ?? (pose && this.lapsToAvatar(pose));
		return origin && pose ? multiply([
			[
				1,
				0,
				0,
				origin.X
			],
			[
				0,
				1,
				0,
				origin.Y
			],
			[
				0,
				0,
				1,
				origin.Z
			]
		], pose) : pose;
	}
	/** Returns what puts a pose on the avatar's side of the seam of a map that wraps. */
	lapsToAvatar(pose) {
		const { view } = this;
		const avatar = view?.get(view.avatar, Local)?.Position;
		return avatar && view.period && laps(translation(pose), avatar, view.period);
	}
	predictedPose(place, now) {
		const ahead = this.client.steering?.ahead;
		const body = ahead?.find(place);
		return body && ahead?.pose(body, this.options.now ? now - this.now() + performance.now() : now);
	}
	/** Copies the trees that a snapshot lacks, as they may have crossed during the break. */
	keepLosses(mirror, { born }) {
		const kept = /* @__PURE__ */ new Set([0, ...born]);
		for (const entity of mirror.entities()) if (!kept.has(entity) && kept.has(mirror.parent(entity))) this.depart(mirror, { entity });
	}
	depart(mirror, { entity: root, other }) {
		const state = this.stateOf(mirror.sector);
		if (!mirror.alive(root) || state.superseded.has(root)) return;
		const tree = [root, ...mirror.descendants(root)];
		const tracks = /* @__PURE__ */ new Map();
		for (const entity of tree) {
			const track = state.tracks.get(entity);
			if (track) tracks.set(entity, track);
		}
		const awaited = other !== void 0 && this.client.mirror(other).status !== "unwatched";
		state.inTransit.set(root, {
			world: new World(mirror.store.copy(tree)),
			tracks,
			root,
			until: this.now() + (awaited ? maxTransitTime : this.delay)
		});
	}
	/** A tree that has been delivered and does not show soon is hidden, or has passed through in one frame. */
	deliver(mirror, { entity: root }) {
		const { inTransit } = this.stateOf(mirror.sector), tree = inTransit.get(root);
		if (tree) inTransit.set(root, {
			...tree,
			until: Math.min(tree.until, this.now() + this.delay)
		});
	}
	advance(sector, time, now) {
		const { clock } = this.stateOf(sector);
		const delay = this.delayAt(now);
		this.adaptive.observe(now, now - clock.at, time - clock.time);
		clock.advance(time, now, delay);
	}
	record(mirror, frame, changes, afterGap) {
		const now = this.now();
		const playhead = now - this.delay;
		const { clock, tracks, inTransit, superseded } = this.stateOf(mirror.sector);
		this.advance(mirror.sector, mirror.time, now);
		if (afterGap) tracks.clear();
		if (frame.snapshot) superseded.clear();
		for (const entity of changes.gone) superseded.delete(entity);
		for (const parent of changes.members.get(Local) ?? []) for (const part of mirror.sources(parent, AttachedTo)) tracks.delete(part);
		for (const type of [
			AttachedTo,
			Socket,
			Offset
		]) for (const entity of changes.of(type)) tracks.delete(entity);
		const carried = this.carry(mirror, frame.moves, now);
		for (const [root, tree] of inTransit) if (!this.shows(mirror.sector, tree, now) || mirror.alive(root)) inTransit.delete(root);
		for (const entity of afterGap ? mirror.select({ with: [Local] }) : changes.of(Local)) {
			const pose = mirror.get(entity, Local);
			let track = carried.get(entity) ?? tracks.get(entity);
			if (pose && track && this.period && !isAttached(mirror, entity)) track = unwrap(track, pose.Position, this.period);
			if (!pose) tracks.delete(entity);
			else if (!track || this.jumps(track.latest, pose)) tracks.set(entity, new Track(clock.at, pose));
			else {
				track.add(clock.at, pose, carried.has(entity) ? playhead : clock.before, playhead, carried.has(entity));
				tracks.set(entity, track);
			}
		}
	}
	/** Returns the tracks that arriving entities bring along, and stops drawing those where they were. */
	carry(mirror, moves, now) {
		const carried = /* @__PURE__ */ new Map();
		const crossed = this.view?.crossings.map(({ from, to }) => ({
			entity: to.entity,
			other: from.sector,
			there: from.entity
		}));
		const arrivals = (crossed ?? moves.filter((move) => move.kind === "arrived" && move.there !== 0)).map((move) => ({
			move,
			source: this.sourceOf(move.other, move.there, crossed ? void 0 : now)
		}));
		for (const { move: { entity, other, there }, source } of arrivals) {
			if (!source) continue;
			this.supersede({
				sector: other,
				entity: there
			});
			const track = source.tracks.get(there);
			const attached = isAttached(mirror, entity);
			if (!track || attached !== isAttached(source.world, there)) continue;
			const [from = zero, to = zero] = attached ? [] : [other, mirror.sector].map((sector) => this.options.origin?.(sector));
			carried.set(entity, track.map(({ Position: p, ...rest }) => ({
				...rest,
				Position: {
					X: p.X + from.X - to.X,
					Y: p.Y + from.Y - to.Y,
					Z: p.Z + from.Z - to.Z
				}
			})));
			if (!crossed) carryParts(source, there, mirror, entity, carried);
		}
		return carried;
	}
	jumps({ Position: a }, { Position: b }) {
		return this.options.teleport !== void 0 && Math.hypot(a.X - b.X, a.Y - b.Y, a.Z - b.Z) > this.options.teleport;
	}
};
export { CallError, Client, Motion, blend, command, component, compose, event, guestToken, heading, identity, input, isEvent, multiply, relation, request, resource, translation };
