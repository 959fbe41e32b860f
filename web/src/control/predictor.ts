import type { Local } from "../geom.js";
import type { Entity } from "../wire/value.js";
import type { Input } from "./pilot.js";

/** A value in the server's encoding. Its type is a position in the manifest. */
export interface Encoded {
  readonly type: number;
  readonly value: Uint8Array;
}

/** The controlled entity, or something that its steps have spawned. */
export interface PredictedBody {
  /** Is the same for as long as the body lasts. */
  readonly serial: number;
  readonly sector: string;
  /** The entity that it is drawn in place of, or 0 until the server's is known. */
  readonly entity: Entity;
  /** It is predicted to be destroyed. */
  readonly gone: boolean;
  /** Its predicted components or, while it has no entity, all of them. */
  readonly values: readonly Encoded[];
  /** The positions in the manifest of the predicted types that it does not have. */
  readonly lacks: readonly number[];
}

/** Says that a prediction was wrong. */
export interface Correction {
  /** The name of the first component that differed, and the path of its first field that did, which may be empty. */
  readonly type: string;
  readonly field: string;
}

/** What a predictor's steps have led to. */
export interface Progress {
  /** The predicted events that have not been given before. */
  readonly effects: readonly Encoded[];
  readonly corrections: number;
  readonly last: Correction;
}

/** Runs a game's steps ahead of the server, over mirrors of its own. Times are in milliseconds. Once a method has thrown, none may be called. */
export interface Predictor {
  /** Takes a connection's welcome, and returns the step hash of each input, or else why the game's types are not the server's. */
  welcome(message: Uint8Array): readonly number[] | string;
  /** Takes a frame or a state, from a sector's snapshot on. It returns the positions of the frame's events that have been given as effects. */
  receive(now: number, message: Uint8Array): number[];
  forget(sector: string): void;
  /** Goes by the last state in which a sector had the entity, and replays the unconsumed inputs. A position that is wrong by more than `teleport` jumps. */
  reconcile(now: number, sector: string, stream: number, enabled: boolean, teleport: number): Progress;
  /** Predicts nothing until the next `reconcile`. */
  stop(): void;
  /** Runs the step for an input, whose type is a position in the manifest. `seen` is the sector's time that was being drawn. */
  step(type: number, input: Input, seen: number): Progress;
  bodies(): PredictedBody[];
  /** Returns a body's local pose, with its error eased out. */
  pose(serial: number, now: number): Local | undefined;
}
