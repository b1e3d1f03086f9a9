import { sep } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import { decode } from './content.js';

const SECRET_FILES = [
  /\/(\.env([._-][^/]*)?|\.envrc|\.dev\.vars|[^/]+\.env)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?(\.(bak|old))?$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)$/,
  /\/(\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.htpasswd|\.git-credentials|\.vault-token|\.?credentials\.json)$/,
  /\/\.git\/(.+\/)?config(\.worktree)?$/,
  /\/(\.aws\/credentials|\.docker\/config\.json|\.kube\/config|gh\/hosts\.yml)$/,
  /\/\.(ssh|gnupg)\//,
];
const MEANT_TO_BE_SHARED = /(\.pub|[._-](example|sample|template|dist)(\.env)?|\/(example|sample|template)\.env)$/;

export function hasSecretName(absolutePath: string): boolean {
  // Editors leave `NAME~` and `.NAME.swp` beside a file, with the same content, as `NAME.gz` has.
  const path = absolutePath
    .replaceAll(sep, '/')
    .toLowerCase()
    .replace(/(~|\.sw[op]|\.gz)$/, '');
  return !MEANT_TO_BE_SHARED.test(path) && SECRET_FILES.some((pattern) => pattern.test(path));
}

/** Keys are saved under any name, such as `deploy_key`. Code that merely mentions the header does not start with it. */
export function isPrivateKey(startOfFile: string): boolean {
  return /^\s*-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----/.test(startOfFile);
}

const KEY_HEADER_BYTES = 1024;

function unzipStart(start: Buffer): Buffer {
  try {
    return gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return start;
  }
}

export function isSecretFile(absolutePath: string, firstBytes: Buffer): boolean {
  if (hasSecretName(absolutePath)) return true;
  const start = firstBytes.subarray(0, KEY_HEADER_BYTES);
  return isPrivateKey(decode(/\.gz$/i.test(absolutePath) ? unzipStart(start) : start));
}
