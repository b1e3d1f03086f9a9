// `node test/compat/surface/main.js CHECKOUT FILE` writes the surface of a built checkout, as gzipped JSON.
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { openRelease } from '../release.js';
import { addCommands, addDeclaredTypes, addExports } from './declared.js';
import { addObserved } from './observed.js';
import { Surface } from './surface.js';

const [checkout, file] = process.argv.slice(2);
const release = openRelease(checkout);
const surface = new Surface();

addDeclaredTypes(surface, release);
await addExports(surface, release);
addCommands(surface, await release.loadProgram());
await addObserved(surface, release);

writeFileSync(file, gzipSync(JSON.stringify(surface.types)));
process.exit();
