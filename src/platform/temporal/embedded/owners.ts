// Whose a loopback connection is, by Linux's tables of sockets.
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { endianness } from 'node:os';
import { LOOPBACK } from './ports.js';

/** A table that changes while it is read can skip a row. */
const READS = 3;

type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/** An open table goes on showing the sockets and the user ids of where it was opened, whoever reads it. */
export function openSocketTables(): number[] {
  return ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((path) => openSync(path, 'r'));
}

/** The user id at the other end of an accepted connection, if that end is still open. */
export function findOwner(connection: Ends, tables: number[]): number | undefined {
  const client = spellings(connection.remoteAddress, connection.remotePort);
  const server = spellings(connection.localAddress, connection.localPort);
  for (const table of Array(READS).fill(tables).flat()) {
    for (const row of readTable(table).split('\n')) {
      const [, from = '', to = '', , , , , uid, , inode] = row.trim().split(/\s+/, 10);
      // A socket that its program has closed has no inode, and is listed as root's.
      if (client.includes(from) && server.includes(to) && inode !== '0') return Number(uid);
    }
  }
  return undefined;
}

/** Tries it, since some sandboxes list no sockets, or list them all as root's. */
export async function canFindOwners(): Promise<boolean> {
  const listener = createServer();
  let tables: number[] = [];
  try {
    // A user namespace shows every account from outside under one id, which must not be ours.
    const isMapped = !readFileSync('/proc/self/uid_map', 'utf8').includes('4294967295');
    if (isMapped && process.geteuid?.() === Number(readFileSync('/proc/sys/kernel/overflowuid', 'utf8'))) return false;
    tables = openSocketTables();
    await once(listener.listen({ host: LOOPBACK, port: 0, exclusive: true }), 'listening');
    const client = connect((listener.address() as AddressInfo).port, LOOPBACK).on('error', () => {});
    const [accepted] = await once(listener, 'connection');
    const owner = findOwner(accepted, tables);
    for (const socket of [accepted, client]) socket.destroy();
    return owner !== undefined && owner === process.geteuid?.();
  } catch {
    return false;
  } finally {
    listener.close();
    for (const table of tables) closeSync(table);
  }
}

/** An IPv4 address and port as the tables write them: for an IPv4 socket, and for an IPv6 one. */
function spellings(address: string | undefined, port: number | undefined): string[] {
  if (!address || !port) return [];
  const word = (bytes: number[]) => Buffer.from(endianness() === 'LE' ? bytes.reverse() : bytes).toString('hex');
  const end = `${word(address.split('.').map(Number))}:${port.toString(16).padStart(4, '0')}`;
  return [end, `${'0'.repeat(16)}${word([0, 0, 255, 255])}${end}`].map((each) => each.toUpperCase());
}

function readTable(table: number): string {
  const buffer = Buffer.allocUnsafe(65_536);
  let text = '';
  for (;;) {
    const length = readSync(table, buffer, 0, buffer.length, text.length);
    if (length === 0) return text;
    text += buffer.toString('latin1', 0, length);
  }
}
