// A surface is what users' programs can depend on, as a flat map from a name to the types that it can have.

export class Surface {
  types = {};

  add(name, ...types) {
    this.types[name] = [...new Set([...(this.types[name] ?? []), ...types])].sort();
  }

  /** Adds a JSON value and each field in it. A null proves only that the field is there. */
  addValue(name, value) {
    if (value === undefined) return;
    if (value === null) return this.add(name);
    this.add(name, Array.isArray(value) ? 'array' : typeof value);
    if (typeof value !== 'object') return;
    for (const [key, item] of Object.entries(value)) {
      this.addValue(Array.isArray(value) ? `${name}[]` : `${name}.${key}`, item);
    }
  }
}

/** One line for each released name that is gone or has lost a type. New names and wider types are no break. */
export function findBreaks(released, current) {
  return Object.entries(released).flatMap(([name, types]) => {
    if (!current[name]) return `${name} is gone`;
    const kept = types.every((type) => current[name].includes(type));
    return kept ? [] : `${name} was ${types.join(' | ')}, and is now ${current[name].join(' | ') || 'null'}`;
  });
}
