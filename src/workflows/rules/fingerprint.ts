import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { stringify } from 'safe-stable-stringify';

const encoder = new TextEncoder();

/** A short hash of a JSON value that does not depend on the order of its keys. */
export function fingerprint(value: unknown, hexDigits = 12): string {
  return bytesToHex(sha256(encoder.encode(stringify(value)))).slice(0, hexDigits);
}
