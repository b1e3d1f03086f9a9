import { fileURLToPath } from 'node:url';
import { afterEach } from '@jest/globals';
import { connectMcp } from '../../../src/tools/mcp/index.js';
import { contextWith } from '../support.js';

export const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
export const official = (name) => fileAt(`../../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
export const nodeServer = (args, settings = {}) => ({ command: process.execPath, args, ...settings });

const open = [];
afterEach(() => Promise.all(open.splice(0).map((close) => close())));

/** Connects for the length of one test. */
export async function connect(servers, takenNames = [], onNotice = undefined) {
  const { tools, close } = await connectMcp(servers, { takenNames, onNotice });
  open.push(close);
  const tool = (name) => tools.find((each) => each.name === name);
  const call = (name, args = {}, context = {}) => tool(name).call(args, contextWith(context));
  return { tools, tool, call, close };
}
