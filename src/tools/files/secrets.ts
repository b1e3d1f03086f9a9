import { sep } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import { decode } from './content.js';

const SECRET_FILES = [
  /\/(\.env([._-][^/]*)?|\.envrc|\.dev\.vars|[^/]+\.env)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|kubeconfig)$/,
  /\/(\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.my\.cnf|\.s3cfg|\.htpasswd|\.git-credentials|\.vault-token)$/,
  /\/(\.?credentials\.json|kubeconfig(\.ya?ml)?|\.[a-z_]+_history|\.z?history|fish_history|consolehost_history\.txt)$/,
  /\/\.git\/(.+\/)?config(\.worktree)?$/,
  /\/(\.aws\/credentials|\.docker\/config\.json|\.kube\/config|gh\/hosts\.yml)$/,
  /\/\.(ssh|gnupg)\//,
];
const MEANT_TO_BE_SHARED = /(\.pub|[._-](example|sample|template|dist)(\.env)?|\/(example|sample|template)\.env)$/;

/** What editors, file managers, downloads and people add to the name of a copy: at its end or start, or before its type. */
const COPY_MARKS = [
  /(~|#|\.(sw[a-p]|gz|txt)|[._ -](bak|bkp?|backup|old|orig|original|save|saved|tmp|temp|prev|copy|rej)\d*|[._ -]~?\d+)$/,
  /( ?\([^()/]*\)|( -)? copy( \d+)?| \d+)(?=(\.[^./]+)?$)/,
  /(?<=\/)(#|\.#|copy of )(?=[^/]+$)/,
];

export function hasSecretName(absolutePath: string): boolean {
  for (let path = absolutePath.replaceAll(sep, '/').toLowerCase(); ; ) {
    const mark = COPY_MARKS.find((pattern) => pattern.test(path));
    const original = mark ? path.replace(mark, '') : path;
    if (MEANT_TO_BE_SHARED.test(path) || MEANT_TO_BE_SHARED.test(original)) return false;
    if (SECRET_FILES.some((pattern) => pattern.test(path))) return true;
    if (!mark) return false;
    path = original;
  }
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
