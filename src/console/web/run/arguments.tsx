const INVISIBLE = /((?:(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;

const codeOf = (char: string) => `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** A text in which whatever is invisible, or could reorder the rest, stands as its code point. */
export function Revealed({ text }: { text: string }) {
  const parts = text.split(INVISIBLE);
  return <>{parts.map((part, index) => (index % 2 ? <mark>{[...part].map(codeOf).join(' ')}</mark> : part))}</>;
}

function Value({ value }: { value: unknown }) {
  // Quote marks tell a text from a number, and show where it ends.
  return (
    <pre class={typeof value === 'string' ? 'text' : undefined} dir="ltr">
      <Revealed text={typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2)} />
    </pre>
  );
}

export const hasInvisible = (value: unknown): boolean =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).some((pair) => pair.some(hasInvisible))
    : INVISIBLE.test(String(value));

/** A call's arguments, with nothing cut, folded or hidden. */
export function Arguments({ args }: { args: unknown }) {
  if (typeof args !== 'object' || args === null || Array.isArray(args)) return <Value value={args} />;
  const entries = Object.entries(args);
  if (entries.length === 0) return <p class="small">No arguments.</p>;
  return (
    <dl class="arguments">
      {entries.map(([name, value]) => (
        <div>
          <dt>
            <Revealed text={name} />
          </dt>
          <dd>
            <Value value={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
