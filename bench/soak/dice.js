import { createHash } from 'node:crypto';

/** Random choices that depend only on the seed, the name and how many were made before. */
export function diceFor(seed, name) {
  let rolls = 0;
  const roll = () => createHash('sha256').update(`${seed}/${name}/${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(roll() * (most - least + 1));
  return { between, chance: (share) => roll() < share, pick: (items) => items[between(0, items.length - 1)] };
}
