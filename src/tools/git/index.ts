import type { Tool } from '../define.js';
import type { Root } from '../files/root.js';
import { gitBlameTool } from './blame.js';
import { gitLogTool } from './log.js';
import { isInRepository } from './repository.js';
import { gitShowTool } from './show.js';

/** None unless the root is in a repository and git is installed. */
export async function gitTools(root: Root): Promise<Tool[]> {
  return (await isInRepository(root)) ? [gitLogTool(root), gitShowTool(root), gitBlameTool(root)] : [];
}
