import { calculateTool } from '../calculate/tool.js';
import type { Tool } from '../define.js';
import { grepTool } from './grep.js';
import { hashTool } from './hash.js';
import { listDirTool } from './list-dir.js';
import { readFileTool } from './read-file.js';
import { Root } from './root.js';

/** The tools that need no network. Throws if the root is not a folder. */
export function localTools(options: { root: string; allowSecrets?: boolean }): Tool[] {
  const root = new Root(options.root, options.allowSecrets ?? false);
  return [readFileTool(root), grepTool(root), listDirTool(root), calculateTool, hashTool(root)];
}
