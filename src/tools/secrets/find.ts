// Where a text holds private keys and well-known tokens. Every pattern takes time in proportion to the text.

/** From the first character, to just past the last. */
type Range = [number, number];

const KEY_LABEL = /PRIVATE KEY|OpenVPN Static key/;
/** A PEM block's first or last line, or the line that leads the private part of PuTTY's format. */
const ARMOUR = /-- ?(BEGIN|END) ?([A-Za-z0-9 ]{1,40})\\?-(?:\\?-){2,4}|Private-Lines: \d{1,3}/g;
const KEY_LINE = /[A-Za-z0-9+/=]{16,}/g;
/** Between two lines of a key there can be headers, indents, quote marks, line numbers or other columns. */
const KEY_GAP = 300;
/** What a key's lines are wrapped in when it stands in a string, a comment or a mail. */
const WRAPPING = /^(?:\\[nr]|[\s"'`,+#>*\\-])*$/;

const looksRandom = (run: string) => run.length >= 40 && /\d/.test(run) && /[a-z]/.test(run) && /[A-Z]/.test(run);

/** The key between two lines of armour. A tool may have cut it, so one of those lines is enough. */
function keyWithin(text: string, opened: boolean, closed: boolean): Range | undefined {
  let key: Range | undefined;
  let isKey = false;
  for (const { 0: run, index } of text.matchAll(KEY_LINE)) {
    const isNear = index - (key?.[1] ?? 0) <= KEY_GAP;
    if (!isNear && (!closed || (opened && isKey))) break;
    const comesFirst = opened && !key && isNear && WRAPPING.test(text.slice(0, index));
    isKey = (isKey && isNear) || comesFirst || looksRandom(run);
    // The run may have taken in the letter of an escaped line break.
    key = [key && isNear ? key[0] : index - Number(text[index - 1] === '\\'), index + run.length];
  }
  if (!key || !isKey) return undefined;
  const rest = text.slice(key[1], key[1] + KEY_GAP + 1);
  if (closed && rest.length <= KEY_GAP) return [key[0], key[1] + rest.replace(/[^A-Za-z0-9+/=]+$/, '').length];
  return opened
    ? [key[0], key[1] + (/^\r?\n[A-Za-z0-9+/=]{1,15}(?=\s*$|\r?\n)/.exec(rest)?.[0].length ?? 0)]
    : undefined;
}

/** The library's rule knows only a whole, unencrypted key with nothing but white space between its lines. */
function* privateKeys(text: string): Generator<Range> {
  let [from, opened] = [0, false];
  for (const armour of [...text.matchAll(ARMOUR), undefined]) {
    const isKey = armour !== undefined && KEY_LABEL.test(armour[2] ?? 'PRIVATE KEY');
    const closed = isKey && armour[1] === 'END';
    const key = (opened || closed) && keyWithin(text.slice(from, armour?.index), opened, closed);
    if (key) yield [from + key[0], from + key[1]];
    if (armour) [from, opened] = [armour.index + armour[0].length, isKey && !closed];
  }
}

/** A whole PEM file in base64, as Kubernetes keeps one. */
function* encodedKeys(text: string): Generator<Range> {
  for (const { 0: run, index } of text.matchAll(/LS0tLS1CRUdJTi[A-Za-z0-9+/=]+(?:\s{1,40}[A-Za-z0-9+/=]{20,})*/g)) {
    if (KEY_LABEL.test(Buffer.from(run, 'base64').toString('latin1'))) yield [index, index + run.length];
  }
}

/** Kinds that the library lacks, or knows at one length only. */
const MORE_TOKENS = new RegExp(
  `\\b(?:${[
    /sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{32,}/,
    /[sr]k_live_[A-Za-z0-9]{20,}/,
    /whsec_[A-Za-z0-9+/=]{24,}/,
    /(?:glpat-|GOCSPX-|ya29\.|hvs\.|pypi-AgE|dckr_pat_|do[opr]_v1_)[\w-]{20,}/,
    /AIza[\w-]{35}/,
    /(?:hf|gsk)_[A-Za-z0-9]{34,}/,
    /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
    /AccountKey=[A-Za-z0-9+/]{86}==/,
    // A signed link needs its key's id, which opens nothing alone.
    /(?:AKIA|ASIA)(?<!(?:Credential|AccessKeyId)=....)[A-Z0-9]{16}\b(?<!EXAMPLE)/,
  ]
    .map(({ source }) => source)
    .join('|')})`,
  'g',
);
/** Secrets that are known by what stands before them. Each is its pattern's last part. */
const KNOWN_BY_PLACE = [
  // Without its signature a JSON web token opens nothing, and its claims can still be read.
  /\.eyJ[\w-]{10,}\.([\w-]{40,})/g,
  // In AWS's own export, the secret has no name, and follows the key's id.
  /\bA[KS]IA[A-Z0-9]{16}[,:;\s|"]{1,4}([A-Za-z0-9+/]{40})(?![\w+/])/g,
  // With no digit, it is a placeholder such as YOUR_ACCESS_TOKEN_HERE.
  /\bAuthorization["']? ?[:=] ?["']?(?:Bearer|Basic|Token) (?=[\w+/.-]*\d)([\w+/=.-]{20,})/gi,
  /\b(?:Server|Host|Data Source|User ?Id|Uid)=[^\n]{1,200}?; ?(?:Password|Pwd)=([^;\s"'<{$%][^;\s"']*)/gi,
];

function* moreTokens(text: string): Generator<Range> {
  for (const { 0: token, index } of text.matchAll(MORE_TOKENS)) yield [index, index + token.length];
  for (const { 0: token, 1: tail = '', index } of KNOWN_BY_PLACE.flatMap((form) => [...text.matchAll(form)])) {
    yield [index + token.length - tail.length, index + token.length];
  }
}

/** With the first of these, a file could switch the scan off. The others find keys, as `privateKeys` does. */
const UNUSED_RULES = /-(filter-comments|privatekey|gcp)$/;
let preset: Promise<typeof import('@secretlint/secretlint-rule-preset-recommend')> | undefined;

/**
 * Runs secretlint's rules. Its own runner is left out, because that keeps a timing record of every scan for ever, and
 * searches them all at the next.
 */
async function libraryTokens(content: string): Promise<Range[]> {
  preset ??= import('@secretlint/secretlint-rule-preset-recommend');
  const found: Range[] = [];
  const context = {
    createTranslator: () => (_id: string, values: object) => Object.values(values)[0],
    report({ message: secret, range: [near] }: { message: string; range: Range }) {
      // Some rules give the range of the name before the secret. Of an address, only the password is secret.
      const start = content.indexOf(secret, near);
      const [, lead = '', password = secret] = /^([a-z+:]+\/\/[^:/]+:)([^@]+)@/i.exec(secret) ?? [];
      found.push([start + lead.length, start + lead.length + password.length]);
    },
  };
  for (const rule of (await preset).rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id))) {
    await rule.create(context as never, {}).file?.({ content, filePath: 'text' } as never);
  }
  return found;
}

const LONG_WORD = 20;
const IN_WORD = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/=-]/.test(String.fromCharCode(code))));

/** Every kind has a long word or a password in an address or a connection string, so most text needs no closer look. */
function suspectPlaces(text: string): number[] {
  const places = Array.from(text.matchAll(/:\/\/[^\s/@]{1,600}@|; ?(?:Password|Pwd)=/gi), ({ index }) => index);
  // Looking back from where a long word would end skips most characters, as a pattern would not.
  for (let start = 0; start + LONG_WORD <= text.length; ) {
    let at = start + LONG_WORD - 1;
    while (at >= start && IN_WORD[text.charCodeAt(at)]) at--;
    if (at < start) places.push(start);
    start = at < start ? start + LONGEST_TOKEN : at + 1;
  }
  return places.sort((a, b) => a - b);
}

/** The name that a rule wants before a secret, or the host after it, is within this. */
const TOKEN_MARGIN = 220;
const LONGEST_TOKEN = 2000;

async function tokens(text: string): Promise<Range[]> {
  const stretches: Range[] = [];
  for (const place of suspectPlaces(text)) {
    const last = stretches.at(-1);
    const [from, to] = [Math.max(0, place - TOKEN_MARGIN), place + 2 * LONGEST_TOKEN];
    if (last && from <= last[1]) last[1] = to;
    else stretches.push([from, to]);
  }
  const found: Range[] = [];
  for (const [from, to] of stretches) {
    // The rules want no letter before a token, but an escape ends in one, and Chinese has no spaces.
    const plain = text
      .slice(from, to)
      .replace(/\\[nrt]|%(?:20|22|3[AD])|[^\0-\x7f]+/g, ({ length }) => '"'.repeat(length));
    for (const [start, end] of [...moreTokens(plain), ...(await libraryTokens(plain))])
      found.push([from + start, from + end]);
  }
  return found;
}

/** In order, and apart from one another. */
export async function findSecrets(text: string): Promise<Range[]> {
  const ranges = [...privateKeys(text), ...encodedKeys(text), ...(await tokens(text))].sort(([a], [b]) => a - b);
  const merged: Range[] = [];
  for (const range of ranges) {
    const last = merged.at(-1);
    if (last && range[0] <= last[1]) last[1] = Math.max(last[1], range[1]);
    else merged.push(range);
  }
  return merged;
}
