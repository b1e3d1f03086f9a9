/** Calls `make` once for each key. */
export function remember<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => known.get(key) ?? (known.set(key, make(key)).get(key) as Value);
}
