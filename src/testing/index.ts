// `dogged/testing`: a strict stand-in for Messages, Responses and Chat Completions.
//
// It validates requests, signs thinking over all that came before it, models the prompt cache, and bills by a price table
// of its own, so that a mistake in the agent's shows up. A request is billed in full once the script has replied, even if
// the client has gone. Ids and signatures depend only on the conversation, so two servers give the same ones.
//
// Its rules are from the providers' documentation and SDKs of December 2026, and have not been compared with the live
// APIs. A token is `bytesPerToken` bytes, with nothing for framing. It does not check strict schemas, structured output
// or a picture's pixels. On OpenAI's protocols it takes only text, pictures and function tools, and the fields that dogged sends.
export { startScriptedModel } from './server.js';
export type { Reply, Script, ScriptedModel, ScriptedModelOptions, Turn } from './types.js';
