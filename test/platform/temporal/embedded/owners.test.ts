import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { findOwner } from '../../../../src/platform/temporal/embedded/owners.js';
import { otherPeopleIn } from '../../../../src/platform/temporal/embedded/protection.js';
import { scratchFolders } from '../scratch.js';

const scratch = scratchFolders();

function folderWith(files) {
  const root = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

describe("a connection's owner", () => {
  const ENDS = { localAddress: '127.0.0.1', localPort: 0x3000, remoteAddress: '127.0.0.1', remotePort: 0x9abc };
  const row = (from, to, uid, inode) =>
    `  7: ${from} ${to} 01 00000000:00000000 00:00000000 00000000  ${uid}  0 ${inode} 1\n`;
  const [CLIENT, GATE, MAPPED] = ['0100007F:9ABC', '0100007F:3000', '0000000000000000FFFF0000'];

  test.each([
    ['is read from its far end', row(GATE, CLIENT, 0, 5) + row(CLIENT, GATE, 1001, 6), ENDS, 1001],
    ['is found for an IPv6 socket', row(MAPPED + CLIENT, MAPPED + GATE, 1001, 6), ENDS, 1001],
    ['is found deep in a long table', row(GATE, GATE, 0, 5).repeat(5000) + row(CLIENT, GATE, 7, 6), ENDS, 7],
    ['is not root once it has closed', row(CLIENT, GATE, 0, 0), ENDS, undefined],
    [
      'is not that of the same port elsewhere',
      row('0200007F:9ABC', GATE, 0, 6) + row(CLIENT, '0100007F:3001', 0, 7),
      ENDS,
      undefined,
    ],
    ['is unknown after a reset', row(CLIENT, GATE, 0, 6), { ...ENDS, remoteAddress: undefined }, undefined],
  ])('%s', (_name, tcp, ends, owner) => {
    const table = openSync(join(folderWith({ tcp }), 'tcp'), 'r');
    expect(findOwner(ends, [table])).toBe(owner);
    closeSync(table);
  });
});

describe('other people', () => {
  const OURS = `root:x:0:0::/root:/bin/bash
postgres:x:101:104::/var/lib/postgresql:/bin/bash
nobody:x:65534:65534::/:/bin/sh
libvirt-qemu:x:64055:109::/var/lib/libvirt:/bin/sh
nixbld1:x:30001:30000::/var/empty:/sbin/nologin
me:x:1000:1000::/home/me:/bin/zsh
`;
  const SECOND = { 'etc/passwd': `${OURS}kim:x:1001:1001::/home/kim:/bin/bash\n`, 'home/kim/.bashrc': '' };
  const CONTAINER = { ...SECOND, '.dockerenv': '' };
  const LOCKED = { 'etc/shadow': 'kim:!:1::::::' };

  test.each([
    ['a laptop with one account', { 'etc/passwd': OURS, 'run/user/1000/bus': '' }, {}, []],
    ['a second account of which nothing can be seen', SECOND, {}, ['kim']],
    ['a locked account that was never used', { ...SECOND, ...LOCKED }, {}, []],
    ['a locked account with a key', { ...SECOND, ...LOCKED, 'home/kim/.ssh/authorized_keys': '' }, {}, ['kim']],
    ['a stock container', CONTAINER, {}, []],
    ['a CI runner', SECOND, { CI: 'true' }, []],
    ['a container where someone has a password', { ...CONTAINER, 'etc/shadow': 'kim:$y$j9T$x:1::::::' }, {}, ['kim']],
    ['a CI runner where someone is logged in', { ...SECOND, 'run/user/1001/bus': '' }, { CI: 'true' }, ['kim']],
    ['a session of an account from a directory', { 'etc/passwd': OURS, 'run/user/70001/bus': '' }, {}, ['user 70001']],
    ['our own account from a directory', { 'etc/passwd': '' }, {}, [expect.stringContaining('directory')]],
    ['a container run under an unlisted id', { 'etc/passwd': '', '.dockerenv': '' }, {}, []],
  ])('%s', (_name, files, env, people) => {
    expect(otherPeopleIn(folderWith(files), 1000, env)).toEqual(people);
  });
});
