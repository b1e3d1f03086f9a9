import type { Span } from '../../../schema/tool-output.js';
import { fingerprint } from '../fingerprint.js';

/** What the detector needs to know of one call. */
export interface CallFingerprint {
  /** The call's signature. */
  call: string;
  /** A hash of its result. Absent when that says nothing about the next try: a transient error, or a refused repeat. */
  result?: string;
  kind: 'found' | 'nothing' | 'fault' | 'refused' | 'polled';
  span?: Span;
  /** The result is so long that getting it from another call is no coincidence. */
  distinctive?: true;
}

interface Memory {
  keys: string[];
  spans: Span[];
}

export interface Detector {
  recent: { call: string; result?: string; compacted?: true }[];
  inContext: Memory;
  /** What compaction removed. Fetching it again is honest work, once. */
  compacted: Memory;
  /** What has been fetched again since the last new finding. */
  revisited: Memory;
  /** Grows with each step that brings nothing new. */
  streak: number;
  warned: boolean;
}

export interface RepeatRule {
  limit: number;
  window: number;
}

type Novelty = 'new' | 'neutral' | 'fruitless' | 'seen';

const STREAK_WEIGHT = { neutral: 0, fruitless: 1, seen: 2 };
const WARN_AT = 6;
const STUCK_AT = 12;
const CYCLE_LENGTHS = [2, 3, 4, 5];
const MIN_RECENT = 10;
const MAX_KEYS = 200;
const MAX_SPANS = 60;
const MOSTLY = 0.9;

const blank = (): Memory => ({ keys: [], spans: [] });

export function newDetector(): Detector {
  return { recent: [], inContext: blank(), compacted: blank(), revisited: blank(), streak: 0, warned: false };
}

export const signature = (tool: string, args: unknown) => fingerprint([tool, args]);

export const isStuck = (detector: Detector) => detector.streak >= STUCK_AT;

function keysOf({ call, result, distinctive }: CallFingerprint): string[] {
  if (!result) return [];
  return distinctive ? [call + result, result] : [call + result];
}

/** How much of a sighting a memory holds, from 0 to 1. Its spans never overlap. */
function known(memory: Memory, sighting: CallFingerprint): number {
  if (keysOf(sighting).some((key) => memory.keys.includes(key))) return 1;
  const { span } = sighting;
  if (!span || span.to <= span.from) return 0;
  const covered = memory.spans
    .filter(({ resource }) => resource === span.resource)
    .reduce((sum, { from, to }) => sum + Math.max(0, Math.min(to, span.to) - Math.max(from, span.from)), 0);
  return covered / (span.to - span.from);
}

function remember(memory: Memory, keys: string[], spans: Span[]): void {
  memory.keys = [...memory.keys.filter((key) => !keys.includes(key)), ...keys].slice(-MAX_KEYS);
  for (const span of spans) {
    const touches = (other: Span) => other.resource === span.resource && other.from <= span.to && span.from <= other.to;
    const joined = [span, ...memory.spans.filter(touches)];
    const from = Math.min(...joined.map((part) => part.from));
    const to = Math.max(...joined.map((part) => part.to));
    memory.spans = [...memory.spans.filter((other) => !touches(other)), { ...span, from, to }].slice(-MAX_SPANS);
  }
}

function judge(detector: Detector, sighting: CallFingerprint): Novelty {
  if (sighting.kind === 'polled') return 'neutral';
  if (sighting.kind === 'refused') return 'seen';
  const held = Math.max(known(detector.inContext, sighting), known(detector.revisited, sighting));
  const isRevisit = known(detector.compacted, sighting) === 1;
  const spans = sighting.span ? [sighting.span] : [];
  remember(detector.inContext, keysOf(sighting), spans);
  if (held === 1) return 'seen';
  if (isRevisit) remember(detector.revisited, keysOf(sighting), spans);
  if (sighting.kind !== 'found' || held >= MOSTLY) return 'fruitless';
  if (isRevisit) return 'neutral';
  detector.revisited = blank();
  return 'new';
}

function endsInCycle({ recent }: Detector): boolean {
  const trail = recent.map(({ call, result }) => call + result);
  return CYCLE_LENGTHS.some((length) => {
    const lap = trail.slice(-length);
    return new Set(lap).size > 1 && lap.join() === trail.slice(-2 * length, -length).join();
  });
}

/** Whether a call has been made too often with an unchanged result. `sameTurn` holds the signatures ahead of it. */
export function isRepeat(detector: Detector, rule: RepeatRule, call: string, sameTurn: string[]): boolean {
  const earlier = detector.recent.findLast((entry) => entry.call === call);
  const result = earlier?.result ?? 'pending';
  const window = [...detector.recent, ...sameTurn.map((other) => ({ call: other, result }))].slice(-rule.window);
  const mine = window.filter((entry) => entry.call === call);
  const unchanged = mine.length - 1 - mine.findLastIndex((entry) => entry.result !== result);
  const mayRevisit = earlier?.compacted && !sameTurn.includes(call) && !detector.revisited.keys.includes(call + result);
  return unchanged >= rule.limit && !mayRevisit;
}

/** Records one step. Says which of its calls brought nothing new, and whether to warn the model now. */
export function recordStep(detector: Detector, rule: RepeatRule, sightings: CallFingerprint[]) {
  const novelties = sightings.map((sighting) => {
    const { call, kind } = sighting;
    // A refused call keeps its last result, so that refusals do not wash the repeat out of the window.
    const result =
      kind === 'refused' ? detector.recent.findLast((entry) => entry.call === call)?.result : sighting.result;
    detector.recent = [...detector.recent, { call, result }].slice(-Math.max(rule.window, MIN_RECENT));
    return judge(detector, sighting);
  });
  const seen = novelties.map((novelty) => novelty === 'seen');
  const weights = novelties.flatMap((novelty) => (novelty === 'new' ? [] : STREAK_WEIGHT[novelty]));
  if (weights.length < novelties.length) {
    Object.assign(detector, { streak: 0, warned: false });
    return { seen, warn: false };
  }
  const weight = Math.min(STREAK_WEIGHT.seen, ...weights);
  detector.streak += weight;
  const warn =
    !detector.warned && (detector.streak >= WARN_AT || (weight === STREAK_WEIGHT.seen && endsInCycle(detector)));
  detector.warned ||= warn;
  return { seen, warn };
}

/** Notes that the model no longer sees any earlier result. The streak goes on. */
export function recordCompaction(detector: Detector): void {
  remember(detector.compacted, detector.inContext.keys, detector.inContext.spans);
  detector.inContext = blank();
  for (const entry of detector.recent) entry.compacted = true;
}
