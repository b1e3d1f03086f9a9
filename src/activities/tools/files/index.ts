import type { Tool } from '../define.js';
import { grepTool } from './grep.js';
import { hashTool } from './hash.js';
import { listDirTool } from './list-dir.js';
import { readFileTool } from './read-file.js';
import type { Root } from './root.js';

export interface FileTools {
  tools: Tool[];
  close(): Promise<void>;
}

/** The tools that read the root. */
export function openFileTools(root: Root): FileTools {
  return { tools: [readFileTool(root), grepTool(root), listDirTool(root), hashTool(root)], close: async () => {} };
}
