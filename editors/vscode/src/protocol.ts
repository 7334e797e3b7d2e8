/** ProveKit's additions to the protocol. docs/editors.md describes them. */

import { NotificationType, type Position, type Range } from "vscode-languageclient/node";

export type Verdict = "proven" | "violated" | "requires" | "unknown" | "none";
export type Freshness = "current" | "stale" | "running";

export interface FunctionStatus {
  name: string;
  nameRange: Range;
  verdict: Verdict;
  freshness: Freshness;
  notable: boolean;
  summary: string;
  requires: string[];
  ensures: string[];
  /** An older server leaves this out. */
  assumes?: string[];
}

export interface FileStatus {
  uri: string;
  running: boolean;
  skipped: string;
  notRun: string;
  topLevelFindings: number;
  functions: FunctionStatus[];
}

export interface ShownText {
  name: string;
  language: string;
  text: string;
}

/** The one argument of a command that acts on a file or on a function in it. */
export interface Target {
  uri: string;
  position?: Position;
  against?: string;
}

export const STATUS = new NotificationType<FileStatus>("provekit/status");
export const SHOW_TEXT = new NotificationType<ShownText>("provekit/showText");

export const EXPERIMENTAL = { provekit: { status: true, showText: true, commandLinks: true } };

/** Commands that take a `Target`. These alone may be linked from a hover. */
export const TARGETED_COMMANDS = [
  "provekit.checkFile",
  "provekit.explain",
  "provekit.showSmt",
  "provekit.runWitness",
  "provekit.falsify",
  "provekit.dismiss",
];

export const PLAIN_COMMANDS = [
  "provekit.checkWorkspace",
  "provekit.showReport",
  "provekit.cancel",
  "provekit.clearCache",
];
