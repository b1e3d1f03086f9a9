import { type EmbeddingSettings, readEmbeddings } from '../search/meaning/settings.js';
import { SearchIndex } from '../search/search-index.js';
import { searchFilesTool } from '../search/tool.js';
import { grepTool } from './grep/tool.js';
import { hashTool } from './hash.js';
import { listDirTool } from './list-dir.js';
import { readFileTool } from './read-file.js';
import type { Root } from './root.js';

/** The tools that read the root. Nothing is opened or started until one is called. */
export function openFileTools(root: Root, settings: EmbeddingSettings = {}) {
  const index = new SearchIndex(root.absolute, readEmbeddings(settings));
  const search = { ...searchFilesTool(root, index), optional: true };
  const tools = [readFileTool(root), search, grepTool(root), listDirTool(root), hashTool(root)];
  return { tools, close: () => index.close() };
}
