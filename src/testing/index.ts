export { startScriptedModel } from './server.js';
export type { Reply, Script, ScriptedModel, ScriptedModelOptions, Turn } from './types.js';
