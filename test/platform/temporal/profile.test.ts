import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { configuredTarget, connectTarget, unusedProfileNotice } from '../../../src/platform/temporal/target.js';
import { scratchFolders } from './scratch.js';

const scratch = scratchFolders();
const PROFILES = `
[profile.default]
address = "stray.test"
api_key = "SECRET"

[profile.lab]
address = "${process.env.TEST_TEMPORAL_ADDRESS}"
grpc_meta = { x_team_name = "Blue", x-site = "North" }

[profile.secure]
address = "secure.test:443"
namespace = "research"
tls = { server_name = "inner.test" }

[profile.plain]
address = "plain.test"
api_key = "SECRET"
tls = { disabled = true }

[profile.keyless]
address = "keyless.test"
tls = { client_key_path = "missing.key" }

[profile.misspelt]
adress = "typo.test"
`;

/** The variables of a user who has this temporal.toml in its usual place. */
function userWith(toml, { hasRuns = false, ...variables } = {}) {
  const home = scratch();
  const config = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  const files = { [`${config}/temporalio/temporal.toml`]: toml, ...(hasRuns && { 'temporal/temporal.db': '' }) };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return { HOME: home, DOGGED_HOME: home, ...variables };
}

test.each([
  [{}, { connection: { address: 'stray.test:7233', apiKey: 'SECRET', tls: true } }],
  [{ TEMPORAL_PROFILE: 'default', hasRuns: true }, { connection: { address: 'stray.test:7233' } }],
  [
    { TEMPORAL_PROFILE: 'secure\r' },
    { namespace: 'research', connection: { tls: { serverNameOverride: 'inner.test' } } },
  ],
  [{ TEMPORAL_PROFILE: 'plain', TEMPORAL_CONFIG_FILE: '' }, { connection: { apiKey: 'SECRET', tls: false } }],
  [
    { TEMPORAL_PROFILE: 'secure', TEMPORAL_ADDRESS: 'other.test', TEMPORAL_NAMESPACE: '' },
    { namespace: 'research', connection: { address: 'other.test:7233' } },
  ],
  [
    { TEMPORAL_PROFILE: 'lab', TEMPORAL_GRPC_META_X_SITE: 'South' },
    { connection: { metadata: { 'x-team-name': 'Blue', 'x-site': 'South' } } },
  ],
])('a profile supplies what %j leaves unset', async (variables, target) => {
  expect(await configuredTarget(userWith(PROFILES, variables))).toMatchObject(target);
});

test('a file that was saved on Windows connects, and a wrong setting names its profile', async () => {
  const file = join(scratch(), 'team.toml');
  writeFileSync(file, `\ufeff${PROFILES.replaceAll('\n', '\r\n')}`);
  const env = { TEMPORAL_CONFIG_FILE: file, TEMPORAL_PROFILE: 'lab' };
  await (await connectTarget(await configuredTarget(env))).close();
  const wrong = await configuredTarget({ ...env, TEMPORAL_NAMESPACE: 'nope' });
  await expect(connectTarget(wrong)).rejects.toThrow(`Check profile "lab" of ${file}, or TEMPORAL_NAMESPACE.`);
});

test.each([PROFILES, 'not = [toml'])(
  'a file that was not asked for changes nothing for an earlier user',
  async (toml) => {
    expect(await configuredTarget(userWith(toml, { hasRuns: true }))).toBeUndefined();
    const { connection } = await configuredTarget(userWith(toml, { TEMPORAL_ADDRESS: 'mine.test' }));
    expect(connection).toEqual({ address: 'mine.test:7233', tls: false, metadata: {} });
  },
);

test('a user whose runs keep the embedded server in use is told how to select the profile', async () => {
  expect(await unusedProfileNotice(userWith(PROFILES))).toContain('TEMPORAL_PROFILE=default');
  expect(await unusedProfileNotice(userWith('not = [toml'))).toBeUndefined();
});

test.each(['', '[profile.other]\naddress = "other.test"'])('%j leaves the embedded server in use', async (toml) => {
  expect(await configuredTarget(userWith(toml))).toBeUndefined();
});

test.each([
  [PROFILES, { TEMPORAL_PROFILE: 'prod' }, /"prod", which temporal.toml lacks. It has default, lab/],
  [PROFILES, { TEMPORAL_PROFILE: 'misspelt' }, /profile "misspelt" of temporal.toml has no address/],
  [PROFILES, { TEMPORAL_PROFILE: 'keyless' }, /CLIENT_KEY_PATH names \(ENOENT\).*profile "keyless"/],
  [
    PROFILES,
    { TEMPORAL_PROFILE: 'keyless', TEMPORAL_TLS_CLIENT_KEY_DATA: 'SECRET' },
    /Set TEMPORAL_TLS_CLIENT_CERT_PATH/,
  ],
  [PROFILES, { TEMPORAL_CONFIG_FILE: 'missing.toml' }, /TEMPORAL_CONFIG_FILE is set, but that file is missing/],
  ['[profile.default]\napi_key = SECRET', {}, /temporal.toml \(line 2 is not valid TOML\)/],
  ['[profile.default]\naddress = "https://u:SECRET@host"', {}, /HOST or HOST:PORT.*profile "default"/],
])('bad settings are refused with their cause and no secret (%#)', async (toml, variables, cause) => {
  const error = await configuredTarget(userWith(toml, variables)).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'usage', message: expect.stringMatching(cause) });
  expect(error.message).not.toContain('SECRET');
});
