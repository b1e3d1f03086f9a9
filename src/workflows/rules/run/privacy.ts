// Private text leaves only with a person's yes. A run keeps track of what it has seen and been allowed; the worker says
// which calls bring private text in, and which would send text out.

import type { RunResult, Withheld } from '../../../schema/result.js';
import { PASSAGE_BREAK } from '../../../schema/tool-output.js';
import { resultsOf } from '../conversation/conversation.js';
import { blocksOf, type Call, describeCall } from '../conversation/messages.js';
import { fingerprint } from '../fingerprint.js';
import { plural } from '../text.js';
import type { ToolOutcome } from './protocol.js';
import type { RunState } from './state.js';

/** Where a call would send text. */
export interface Destination {
  /** What `--always` allows: a host, or words such as `the search engine`. */
  to: string;
  /** For a fetch: the ways to write the one address that it asks for. */
  addresses?: string[];
}

/** What a run shares with its parent and its sub-agents as soon as it is known. */
export interface Consent {
  /** The destinations that a person has allowed for the rest of the run. */
  allowed: string[];
  /** A wait has timed out, so no more are begun. */
  unattended: boolean;
}

/** It is replaced on each change, which is how a checkpoint knows to carry it. */
export interface Privacy extends Consent {
  /** What first brought private text in, for people. Null while the run has seen none. */
  source: string | null;
  /** The keys of the latest addresses that a search engine returned. */
  found: string[];
  /** Present if a model wrote the question: the keys of the addresses that the user had given by then. */
  given?: string[];
  /** The first of the calls that were not sent, and how many there were. */
  withheld: Withheld[];
  withheldCount: number;
}

const MAX_ADDRESSES = 1000;
const MAX_ALLOWED = 200;
const MAX_WITHHELD = 50;
const MAX_CLOSING_MARKS = 4;
const UNTRIED = { allowed: [], unattended: false, withheld: [], withheldCount: 0 };

export const addressKey = (address: string) => fingerprint(address, 16);

export const firstPrivacy = ({ memory }: RunState['setup']): Privacy => ({
  source: memory?.notes ? 'memory notes' : null,
  found: [],
  ...UNTRIED,
});

/** Releases before 0.3 kept no account, and refused these names for a user's tool. */
const WERE_PUBLIC = ['web_search', 'web_fetch', 'calculate'];

/** For a run of such a release, what its conversation shows. What it no longer shows counts as private. */
function recall(state: RunState): Privacy {
  const { conversation, setup, summary, parent } = state;
  const results = new Map(resultsOf(conversation).map((block) => [block.tool_use_id, block.content]));
  const calls = conversation.messages
    .flatMap(({ content }) => blocksOf(content, 'tool_use'))
    .filter(({ id }) => results.has(id));
  const read = calls.find(({ name }) => !WERE_PUBLIC.includes(name));
  const mayHaveRead = (summary !== null || parent) && setup.tools.some(({ name }) => !WERE_PUBLIC.includes(name));
  const hits = calls.flatMap(({ id, name }) => (name === 'web_search' ? results.get(id)?.split(PASSAGE_BREAK) : []));
  const first = firstPrivacy(setup);
  return {
    ...first,
    source: first.source ?? (read ? describeCall(read.name, read.input, 80) : mayHaveRead ? 'its earlier work' : null),
    found: hits.flatMap((hit) => hit?.match(/^https?:[^\s#]+/m)?.map(addressKey) ?? []).slice(-MAX_ADDRESSES),
    ...(parent && { given: [] }),
  };
}

export const privacyOf = (state: RunState) => state.privacy ?? recall(state);

function change(state: RunState, changes: Partial<Privacy>): void {
  state.privacy = { ...privacyOf(state), ...changes };
}

const latest = (old: string[], added: string[], most: number) => [...new Set([...added, ...old])].slice(0, most);

/** The words of a text that may be addresses, each with and without the punctuation that follows it. */
function addressesIn(text: string): string[] {
  return text.split(/[\s<>"`|“”«»、。，；（）「」]+|\]\(|[,;](?=https?:)/).flatMap((word) => {
    const bare = word.replace(/^.*?(?=https?:\/\/)|^[^\p{L}\d]+/iu, '').replace(/#.*/, '');
    if (!/[.:][\p{L}\d/]/u.test(bare)) return [];
    const marks = /[.,;:!?)\]}'’*_]*$/.exec(bare.slice(-MAX_CLOSING_MARKS))?.[0].length ?? 0;
    return Array.from({ length: marks + 1 }, (_, cut) => bare.slice(0, bare.length - cut));
  });
}

function givenBy(state: RunState): string[] {
  const { question, followUps, steering } = state;
  return [...(privacyOf(state).given ? [] : [question]), ...followUps, ...steering].flatMap(addressesIn);
}

/** The model chose no part of the address, so it can carry nothing that the model has read. */
export function isVouchedFor(state: RunState, { addresses = [] }: Destination): boolean {
  const { found, given = [] } = privacyOf(state);
  const keys = addresses.map(addressKey);
  return (
    keys.some((key) => found.includes(key) || given.includes(key)) ||
    givenBy(state).some((address) => addresses.includes(address))
  );
}

/** Takes account of a step's results, once all are in: a call cannot have seen the results of its own turn. */
export function noteResults(state: RunState, done: { call: Call; outcome: ToolOutcome }[]): void {
  if (!state.privacy && done.every(({ outcome }) => outcome.private === undefined)) return;
  const { source, found } = privacyOf(state);
  // An error that no worker has marked is the run's own, such as a denial.
  const read = done.find(({ outcome }) => outcome.private ?? !('error' in outcome))?.call;
  if (read && source === null) change(state, { source: describeCall(read.tool, read.args, 80) });
  const added = done.flatMap(({ outcome }) => outcome.found ?? []);
  if (added.length > 0) change(state, { found: latest(found, added, MAX_ADDRESSES) });
}

/** Returns whether any of it was new. */
export function addConsent(state: RunState, { allowed = [], unattended = false }: Partial<Consent>): boolean {
  const before = privacyOf(state);
  if (allowed.every((to) => before.allowed.includes(to)) && (!unattended || before.unattended)) return false;
  change(state, { allowed: latest(before.allowed, allowed, MAX_ALLOWED), unattended: unattended || before.unattended });
  return true;
}

function addWithheld(state: RunState, calls: Withheld[], count: number): void {
  const { withheld, withheldCount } = privacyOf(state);
  change(state, { withheld: [...withheld, ...calls].slice(0, MAX_WITHHELD), withheldCount: withheldCount + count });
}

export function withhold(state: RunState, { id, tool, args }: Call, { to }: Destination, denied: boolean): void {
  const reason = denied ? 'denied' : 'unanswered';
  addWithheld(state, [{ id, tool, call: describeCall(tool, args, 300), to, reason }], 1);
}

/** What a sub-agent starts with. Its question may hold whatever its parent has read. */
export function inheritedPrivacy(parent: RunState): Privacy {
  const privacy = privacyOf(parent);
  const given = latest(privacy.given ?? [], givenBy(parent).slice(0, MAX_ADDRESSES).map(addressKey), MAX_ADDRESSES);
  return { ...privacy, given, withheld: [], withheldCount: 0 };
}

/** Takes in a sub-agent's account. Returns the mark for its result, which has none if it kept no account. */
export function adoptPrivacy(parent: RunState, call: string, below?: Privacy): Pick<ToolOutcome, 'private'> {
  if (!below) return {};
  const withheld = below.withheld.map((item) => ({ ...item, id: `${call}/${item.id}` }));
  addConsent(parent, below);
  addWithheld(parent, withheld, below.withheldCount);
  change(parent, { found: latest(privacyOf(parent).found, below.found, MAX_ADDRESSES) });
  return { private: below.source !== null };
}

/** Whoever extends or forks a run is there to be asked again. What was allowed holds for its own run only. */
export function reopenPrivacy(state: RunState, { isSameRun }: { isSameRun: boolean }): void {
  change(state, { ...UNTRIED, ...(isSameRun && { allowed: privacyOf(state).allowed }) });
}

/** Why a call waits. Nothing, in a run that has seen no private text. */
export function whyHeld(state: RunState, to = 'an outside service'): string | undefined {
  const { source } = privacyOf(state);
  return source === null
    ? undefined
    : `The run has read private material (${source}), and this call would send text to ${to}.`;
}

/** What a result says of the calls that were not sent. */
export function withheldFrom({ privacy }: RunState): Pick<RunResult, 'notices' | 'withheld'> {
  if (!privacy?.withheldCount) return { notices: [] };
  const { withheld, withheldCount } = privacy;
  const notices = withheld.map(({ id, call, to, reason }) => {
    const cause = reason === 'denied' ? 'the call was denied' : 'nobody approved the call';
    return `Withheld from ${to}, because the run had read private material and ${cause} (${id}): ${call}`;
  });
  const more = withheldCount - withheld.length;
  return { withheld, notices: more > 0 ? [...notices, `Also withheld: ${plural(more, 'more call')}.`] : notices };
}
