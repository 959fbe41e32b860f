import type { Kind } from "./wire/manifest.js";

declare const carries: unique symbol;
declare const answers: unique symbol;

/** Names one of a game's types, whose values are of type T. `web.Generate` writes these from the Go definitions. */
export interface Descriptor<K extends Kind = Kind, T = unknown> {
  readonly kind: K;
  readonly name: string;
  readonly fingerprint: string;
  /** Never set: it only holds T. */
  readonly [carries]?: T;
}

export type ComponentType<T = unknown> = Descriptor<"component", T>;
export type RelationType<T = unknown> = Descriptor<"relation", T>;
export type ResourceType<T = unknown> = Descriptor<"resource", T>;
export type EventType<T = unknown> = Descriptor<"event", T>;
export type CommandType<T = unknown> = Descriptor<"command", T>;

/** What a client samples once a tick. */
export interface InputType<T = unknown> extends Descriptor<"input", T> {
  /** The address of the module that predicts the game's steps, if `web.Handler` serves one. */
  readonly predictor?: string | undefined;
}

/** A request with a value of type T, and an answer of type A. */
export interface RequestType<T = unknown, A = unknown> extends Descriptor<"request", T> {
  /** The fingerprint of a request that had the answer's schema. */
  readonly answer: string;
  readonly [answers]?: A;
}

/** The type of a descriptor's values. */
export type ValueOf<D> = D extends Descriptor<Kind, infer T> ? T : never;

function describe<K extends Kind>(kind: K) {
  return <T>(name: string, fingerprint: string): Descriptor<K, T> => ({ kind, name, fingerprint });
}

export const component = describe("component");
export const relation = describe("relation");
export const resource = describe("resource");
export const event = describe("event");
export const command = describe("command");

export function request<T, A>(name: string, fingerprint: string, answer: string): RequestType<T, A> {
  return { kind: "request", name, fingerprint, answer };
}

export function input<T>(name: string, fingerprint: string, predictor?: string): InputType<T> {
  return { kind: "input", name, fingerprint, predictor };
}

/** Ownership: "I die with it". */
export const ChildOf = relation("ChildOf", "");

/** Stands for entities' keys wherever a type is asked for. */
export const Key: Descriptor<"key", string> = { kind: "key", name: "", fingerprint: "" };
