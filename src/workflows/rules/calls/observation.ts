import { CUT_NOTE, type Origin, type ToolOutput } from '../../../schema/tool-output.js';
import { fairShare } from '../bisect.js';
import { resultRoom } from '../budget/ceilings.js';
import { append, tell } from '../conversation/conversation.js';
import { type Call, describeCall, type ResultBlock } from '../conversation/messages.js';
import { LOOP_WARNING } from '../conversation/prompts.js';
import { fingerprint } from '../fingerprint.js';
import { noteResults } from '../run/privacy.js';
import type { ToolOutcome } from '../run/protocol.js';
import { addNotice, type RunState, type ToolSpec } from '../run/state.js';
import { head, headBytes, jsonBytes, oneLine, plural } from '../text.js';
import { coverageNote, recordSeen, seenBeside } from './coverage.js';
import { type CallFingerprint, isRepeat, recordStep, signature } from './loop-detector.js';
import { defangLabels } from './origin.js';

const NOTHING_NEW = '\n[nothing new: you have already seen this result]';
/** The label, the brackets of the note and the mark above. */
const FRAME_CHARS = 80;
/** A result block with no text. */
const BLOCK_BYTES = 350;
const MIN_TOOL_CHARS = 200;
const CUT_NOTE_BYTES = 130;
const DISTINCTIVE_CHARS = 200;

const specOf = (state: RunState, call: Call) => state.setup.tools.find((tool) => tool.name === call.tool);

type VettedCall = { call: Call } & (
  | { spec: ToolSpec; refusal?: undefined }
  | { spec?: undefined; refusal: ToolOutcome }
);

/** For each call, the tool to run or the reason why none is run. */
export function vetCalls(state: RunState, calls: Call[]): VettedCall[] {
  const { detector, setup } = state;
  const signatures = calls.map((call) => signature(call.tool, call.args));
  return calls.map((call, index) => {
    const spec = specOf(state, call);
    if (!spec) {
      const names = setup.tools.map((tool) => tool.name).join(', ');
      return {
        call,
        refusal: { error: `there is no tool named "${oneLine(call.tool, 80)}". The tools are: ${names}.` },
      };
    }
    const repeated = isRepeat(detector, setup.repeats, signatures[index] ?? '', signatures.slice(0, index));
    if (spec.polling || !repeated) return { call, spec };
    const made = `you have already made this call ${plural(setup.repeats.limit, 'time')} with the same result`;
    const error = `not run: ${made}. Change your approach, or answer with what you have.`;
    return { call, refusal: { error, refused: true } };
  });
}

/** The length that each of this step's tools is asked to keep to, and the bytes that their results should then take. */
export function planResults(state: RunState, count: number) {
  const room = resultRoom(state);
  const share = Math.floor(room / count) - BLOCK_BYTES;
  const maxChars = Math.max(MIN_TOOL_CHARS, Math.min(state.setup.resultChars - FRAME_CHARS, share));
  return { maxChars, bytes: Math.min(room, count * (2 * maxChars + BLOCK_BYTES)) };
}

function cut(output: ToolOutput, text: string, advice: string): ToolOutput {
  const note = `${CUT_NOTE}${plural(output.text.length - text.length, 'more character')} left out. ${advice}`;
  return { text, note, origin: output.origin };
}

/** Cleans a tool's output and cuts it to `maxChars`, its note included. */
export function fitOutput(raw: ToolOutput, maxChars: number): ToolOutput {
  const note = raw.note === undefined ? undefined : head(defangLabels(raw.note.toWellFormed()), maxChars - 1);
  const output = { ...raw, text: defangLabels(raw.text.toWellFormed()), note };
  if (output.text.length + (note?.length ?? 0) <= maxChars) return output;
  return cut(output, head(output.text, maxChars - CUT_NOTE_BYTES), 'Ask for a smaller part to see them.');
}

function shrink(outcome: ToolOutcome, maxBytes: number): ToolOutcome {
  if (jsonBytes(outcome) <= maxBytes) return outcome;
  if ('error' in outcome) return { ...outcome, error: headBytes(outcome.error, Math.max(maxBytes, CUT_NOTE_BYTES)) };
  const room = maxBytes - jsonBytes(outcome.origin) - CUT_NOTE_BYTES;
  if (room <= 0)
    return { error: 'the call ran, but this step has no room for its result. Make fewer calls.', passing: true };
  const shorter = cut(outcome, headBytes(outcome.text, room), 'This step is out of room: ask for less at once.');
  return { ...shorter, digest: outcome.digest ?? fingerprint(outcome.text + headBytes(outcome.text, room).length) };
}

function fingerprintCall(call: Call, spec: ToolSpec | undefined, outcome: ToolOutcome): CallFingerprint {
  const base = { call: signature(call.tool, call.args) };
  if ('error' in outcome) {
    if ('refused' in outcome) return { ...base, kind: 'refused' };
    return 'passing' in outcome && outcome.passing
      ? { ...base, kind: 'fault' }
      : { ...base, kind: 'nothing', result: fingerprint(outcome.error) };
  }
  if (spec?.polling) return { ...base, kind: 'polled' };
  const result = outcome.digest ?? fingerprint([call.tool, outcome.text, outcome.note]);
  if (outcome.empty) return { ...base, kind: 'nothing', result };
  if (outcome.span) {
    return { ...base, kind: 'found', result, span: { ...outcome.span, resource: fingerprint(outcome.span.resource) } };
  }
  const distinctive = outcome.text.length >= DISTINCTIVE_CHARS && !spec?.sideEffects;
  return { ...base, kind: 'found', result, distinctive: distinctive || undefined };
}

/** An outcome as the model reads it, without its label. */
export function showOutcome(outcome: ToolOutcome): string {
  if ('error' in outcome) return `error: ${outcome.error}`;
  return [outcome.text, outcome.note && `[${outcome.note}]`].filter(Boolean).join('\n') || '[no output]';
}

function resultBlock(state: RunState, call: Call, outcome: ToolOutcome, label: number): ResultBlock {
  const sighting = fingerprintCall(call, specOf(state, call), outcome);
  const block = { type: 'tool_result', tool_use_id: call.useId } as const;
  if ('error' in outcome) {
    const content = head(showOutcome(outcome), state.setup.resultChars - NOTHING_NEW.length);
    return { ...block, content, is_error: true, meta: { sighting } };
  }
  const id = `S${label}`;
  const origin: Origin = outcome.origin ?? { kind: 'tool', call: describeCall(call.tool, call.args, 80) };
  const source = { id, origin, chars: outcome.text.length };
  return { ...block, content: `[${id}]\n${showOutcome(outcome)}`, meta: { sighting, source } };
}

/** Takes account of one step's results. Rebuilding a state from history does this too. */
export function recordResults(state: RunState, results: ResultBlock[]) {
  state.sources += results.filter(({ meta }) => meta.source).length;
  for (const { id, origin } of results.flatMap(({ meta }) => meta.source ?? [])) {
    if (origin.kind === 'tool' && origin.survey) state.grids = { ...state.grids, [id]: origin.survey };
  }
  recordSeen(state, results);
  const sightings = results.map(({ meta }) => meta.sighting);
  return recordStep(state.detector, state.setup.repeats, sightings);
}

/** Gives every call exactly one result, in order, in one user message. */
export function observe(state: RunState, done: { call: Call; outcome: ToolOutcome }[]): void {
  const sizes = done.map(({ outcome }) => jsonBytes(outcome));
  const share = fairShare(sizes, resultRoom(state) - done.length * BLOCK_BYTES);
  let label = state.sources;
  const blocks = done.map(({ call, outcome }) => {
    const fitted = shrink(outcome, Math.max(share, MIN_TOOL_CHARS));
    const block = resultBlock(state, call, fitted, 'error' in fitted ? label : ++label);
    const seen = seenBeside(state, call, specOf(state, call), outcome);
    if (seen) block.meta.seen = seen;
    return block;
  });
  const before = coverageNote(state);
  const { seen, warn } = recordResults(state, blocks);
  for (const [index, block] of blocks.entries()) {
    if (seen[index] && block.meta.sighting.kind !== 'refused') block.content += NOTHING_NEW;
  }
  // In a result, since a text of the user's would end the model's turn and cost it its reasoning.
  const [coverage, last] = [coverageNote(state), blocks.at(-1)];
  const usedRoot = done.some(({ call }) => specOf(state, call)?.usesRoot);
  if (last && coverage && (usedRoot || coverage !== before)) last.content += `\n${coverage}`;
  append(state.conversation, 'user', blocks);
  noteResults(state, done);
  for (const { outcome } of done) if (outcome.notice) addNotice(state, outcome.notice);
  if (warn) tell(state.conversation, 'notice', LOOP_WARNING);
}
