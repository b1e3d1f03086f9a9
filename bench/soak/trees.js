// Runs with two levels of sub-agents, and what their model says.
import { quoteOf, searchReply } from './workload.js';

const KINDS = [
  { name: 'tree-of-dollars', options: { maxUsd: 1.3 } },
  { name: 'tree-of-steps', options: { maxSteps: 12 } },
  { name: 'tree-of-tokens', options: { maxTokens: 160_000 } },
  { name: 'tree-compacting', options: { contextTokens: 25_000 } },
];
const TOOLS = ['lookup', 'probe', 'send', 'web_search', 'delegate'];
const ROOT = 'root';

/** `levels` holds the steps of the run, of its sub-agents and of theirs. */
export function makeTree(dice) {
  const { name, options } = dice.pick(KINDS);
  const work = () => [dice.pick(['lookup', 'probe']), dice.pick(['probe', 'send', 'send', 'web_search'])];
  const level = (length, subAgents) => {
    const steps = Array.from({ length }, work);
    steps[dice.between(0, 1)].push(...Array(subAgents).fill('delegate'));
    return steps;
  };
  return {
    name,
    levels: [level(dice.between(4, 6), dice.between(1, 3)), level(3, dice.between(0, 1)), level(2, 0)],
    options: { question: `Survey ${ROOT}`, tools: TOOLS, effort: 'low', maxUsd: 5, maxSteps: 60, ...options },
    replyTo,
  };
}

const agentOf = ({ opening }) => /Survey (root[\w/]*)/.exec(opening)?.[1];
export const isRoot = (turn) => turn.kind !== 'helper' && agentOf(turn) === ROOT;

function stepsTaken(agent, { request }) {
  const notes = JSON.stringify(request.messages).matchAll(new RegExp(`Agent ${agent} took step (\\d+)`, 'g'));
  return Math.max(0, ...[...notes].map(([, step]) => Number(step)));
}

function say({ levels }, turn) {
  const agent = agentOf(turn);
  const taken = stepsTaken(agent, turn);
  if (turn.kind === 'compaction') return { text: `Agent ${agent} took step ${taken}.` };
  const tools = levels[agent.split('/').length - 1][taken];
  if (turn.kind !== 'step' || !tools) return { text: `The survey is over. ${quoteOf(turn)}` };
  const calls = tools.map((tool, index) => {
    const page = `${taken + 1}.${index + 1}`;
    const args = { web_search: { query: `page ${page}` }, delegate: { question: `Survey ${agent}/${index}` } };
    return { tool, args: args[tool] ?? { page } };
  });
  return { text: `Agent ${agent} took step ${taken + 1}.`, calls };
}

/** Each reply uses all its room. Estimates are then close to the bill, and leave little slack to hide a missed call. */
function replyTo(plan, turn) {
  if (turn.kind === 'helper') return searchReply(turn);
  return { thinking: 'On it.', ...say(plan, turn), outputTokens: 'max' };
}
