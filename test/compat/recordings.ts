import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const FOLDER = 'test/fixtures/releases';

export const RELEASES = readdirSync(FOLDER);

export const readRecording = (release, name) => gunzipSync(readFileSync(`${FOLDER}/${release}/${name}`));
