// Every command and its options. A command's code is loaded only when it runs, so that watching loads no worker.
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { programName } from '../platform/invocation.js';
import { REPORT_FORMATS } from '../schema/names.js';
import { oneLine } from '../workflows/rules/text.js';
import {
  budgetOptions,
  configOption,
  count,
  domainOption,
  embeddingOptions,
  hostOption,
  idOption,
  jsonOption,
  list,
  metricsOptions,
  modelOptions,
  ocrOption,
  outOption,
  pricesOption,
  providerOption,
  queueOptions,
  runOptions,
  serverOptions,
  servingOptions,
  surveyOptions,
  tagOption,
} from './flags.js';
import { say } from './terminal/output.js';

const hostingOptions = () => [...queueOptions(), hostOption(), ...servingOptions()];
const starting = () => import('./commands/run.js');

function add(parent: Command, usage: string, description: string, options: Option[] = []): Command {
  const command = parent.command(usage).description(description);
  for (const option of [jsonOption(), configOption(), ...options]) command.addOption(option);
  return command;
}

function addRunning(program: Command): void {
  program.commandsGroup('Run:');
  add(program, 'run <question>', 'research a question ("-" reads standard input)', [
    outOption(),
    ...runOptions(),
    ...hostingOptions(),
  ]).action(async (question, flags) => (await starting()).run(question, flags));
  add(program, 'survey [question]', 'read every document, and fill a grid with checked answers', [
    ...surveyOptions(),
    new Option('--estimate', 'print what it would cost, and call no model'),
    outOption(),
    idOption(),
    ...budgetOptions('Budgets:', { steps: ' (one for each item; default: all)', usd: ' (default: 2.00)' }),
    ...modelOptions(),
    ...runOptions().filter(({ long }) => /^--((no-)?review|tag)$/.test(long ?? '')),
    ...hostingOptions(),
  ]).action(async (question, flags) => (await import('./commands/survey.js')).survey(question, flags));
  add(program, 'start [question]', 'start runs and print their ids', [
    new Option('--from <file>', 'one question a line, or JSON Lines with options'),
    ...runOptions(),
    domainOption().helpGroup('Run options:'),
    ...queueOptions(),
  ]).action(async (question, flags) => (await import('./commands/start.js')).start(question, flags));
  add(program, 'worker', 'serve runs until stopped', [
    pricesOption(),
    ...queueOptions(),
    ...servingOptions(),
    ...metricsOptions(),
  ]).action(async (flags) => (await import('./commands/worker.js')).worker(flags));
  add(program, 'serve', 'serve the browser console and the HTTP API', [
    count('--port <n>', 'the port to listen on (default: 7380)'),
    new Option('--host <address>', 'the address to listen on (default: 127.0.0.1)'),
    list('--public-url <url>', 'an address by which people reach it, as behind a proxy'),
    ...serverOptions(),
    ...hostingOptions(),
  ]).action(async (flags) => (await import('./commands/serve.js')).serve(flags));
  add(program, 'mcp', 'let another agent start runs, over MCP on standard input', [
    ...serverOptions(),
    ...hostingOptions(),
  ]).action(async (flags) => (await import('./commands/mcp.js')).mcp(flags));
  add(program, 'resume <id>', 'go on with an interrupted, paused or parked run', [
    outOption(),
    ...hostingOptions(),
  ]).action(async (id, flags) => (await starting()).resume(id, flags));
  add(program, 'extend <id> [text]', 'continue a closed run, with more budget, a follow-up or new columns', [
    outOption(),
    ...surveyOptions('For a survey:').filter(({ long }) => long !== '--files' && long !== '--rows'),
    ...budgetOptions("Budgets, added to the run's own:"),
    ...modelOptions("the run's"),
    ...hostingOptions(),
  ]).action(async (id, text, flags) => (await starting()).extend(id, text, flags));
  add(program, 'fork <id> [text]', 'start a new run from a step of another', [
    count('--at <step>', 'the last step that the two share').makeOptionMandatory(),
    outOption(),
    idOption(),
    ...budgetOptions("Budgets, in place of the run's own:"),
    ...modelOptions("the run's"),
    ...hostingOptions(),
  ]).action(async (id, text, flags) => (await starting()).fork(id, text, flags));
}

function addSchedules(program: Command): void {
  const commands = () => import('./commands/schedule.js');
  const schedule = program.command('schedule').description('ask a question at set times: add, list, run or remove');
  add(schedule, 'add <name> [question]', 'start a run or a survey at each time that matches', [
    new Option('--cron <expression>', 'such as "0 9 * * MON-FRI", "@daily" or "@every 6h"'),
    new Option('--tz, --timezone <name>', "such as Europe/Paris (default: this machine's)"),
    new Option('--yes', 'add it though it could cost over $100 in 24 hours'),
    ...runOptions().filter((option) => option.name() !== 'id'),
    ...surveyOptions('For a survey:'),
    domainOption().helpGroup('Run options:'),
    ...queueOptions(),
  ]).action(async (name, question, flags) => (await commands()).add(name, question, flags));
  add(schedule, 'list', 'show all schedules', queueOptions()).action(async (flags) => (await commands()).list(flags));
  add(schedule, 'run <name>', 'start its run now, and print the id', queueOptions()).action(async (name, flags) =>
    (await commands()).run(name, flags),
  );
  add(schedule, 'remove <name>', 'start no more of its runs').action(async (name, flags) =>
    (await commands()).remove(name, flags),
  );
}

function addWatching(program: Command): void {
  const reading = () => import('./commands/report.js');
  program.commandsGroup('Watch:');
  add(program, 'list', 'show all runs', [
    list('--status <a,b>', 'only these statuses, or "open" or "closed"'),
    tagOption('only runs with this tag; repeat it for more'),
    new Option('--words <text>', 'only runs whose question or id has these words'),
    new Option('--sub-agents', 'include sub-agents'),
    new Option('--waiting-first', 'begin with the runs that need a person'),
    count('--limit <n>', 'at most this many'),
    new Option('--cursor <cursor>', 'the page after the one that gave this cursor'),
  ]).action(async (flags) => (await import('./commands/list.js')).list(flags));
  add(program, 'status <id>', 'show where a run stands').action(async (id, flags) =>
    (await import('./commands/status.js')).status(id, flags),
  );
  add(program, 'follow <id>', 'watch a run to its end', [new Option('--all', 'begin at its first step')]).action(
    async (id, flags) => (await starting()).follow(id, flags),
  );
  add(program, 'report <id>', "print a run's report", [
    new Option('--format <format>', "(default: by --out's extension, else md)").choices(REPORT_FORMATS),
    new Option('--out <file>', 'write it to this file'),
    count('--round <n>', 'an earlier report of an extended run, from 1'),
  ]).action(async (id, flags) => (await reading()).report(id, flags));
  add(program, 'passage <id> <footnote>', 'print what the run read around a footnote', [
    count('--round <n>', 'in an earlier report of an extended run, from 1'),
  ]).action(async (id, footnote, flags) => (await reading()).passage(id, footnote, flags));
  add(program, 'trace <id>', 'print one JSON line for each model call').action(async (id, flags) =>
    (await reading()).trace(id, flags),
  );
}

function addControls(program: Command): void {
  const controls = () => import('./commands/control.js');
  program.commandsGroup('Control:');
  add(program, 'steer <id> <text>', 'tell the model something before its next turn').action(async (id, text, flags) =>
    (await controls()).steer(id, text, flags),
  );
  const orders = {
    pause: 'let calls in flight finish, and start no more',
    'wrap-up': 'have the model report what it knows so far',
    cancel: 'stop at once, with a report built without the model',
  };
  for (const [name, description] of Object.entries(orders)) {
    add(program, `${name} <id>`, description).action(async (id, flags) =>
      (await controls()).order(name as keyof typeof orders, id, flags),
    );
  }
  add(program, 'approve <id> [call]', 'let a waiting call run', [
    new Option('--always', 'also allow that host, or searching, for the rest of the run'),
  ]).action(async (id, call, flags) => (await controls()).approve(id, call, flags));
  add(program, 'deny <id> [call]', 'refuse a waiting call', [
    new Option('--reason <text>', 'tell the model why'),
  ]).action(async (id, call, flags) => (await controls()).deny(id, call, flags));
}

function addUpkeep(program: Command): void {
  const server = () => import('./commands/server.js');
  const notes = () => import('./commands/memory.js');
  program.commandsGroup('Set up:');
  add(program, 'demo', 'show a run surviving a killed worker, with no key', [idOption().hideHelp()]).action(
    async (flags) => (await import('./commands/demo.js')).demo(flags),
  );
  add(program, 'doctor', 'check the set-up, and say how to fix it', [
    providerOption('each that has a key'),
    new Option('--model <id>', 'the model to check'),
    ...queueOptions(),
  ]).action(async (flags) => (await import('./commands/doctor.js')).doctor(flags));
  add(program, 'index', "build or refresh the root's search index ahead of time", [
    new Option('--root <dir>', 'the folder to index (default: the current one)'),
    ...embeddingOptions(),
    ocrOption(),
  ]).action(async (flags) => (await import('./commands/index.js')).index(flags));
  add(program, 'up', 'start the embedded Temporal server', [
    new Option('--switch', 'back up its runs, test them on the `temporal` now installed, and move them to it'),
    new Option('--undo-switch', 'go back to the last backup, and its version').conflicts('switch'),
  ]).action(async (flags) => (await server()).up(flags));
  add(program, 'down', 'stop it, keeping its runs').action(async (flags) => (await server()).down(flags));
  const memory = program.command('memory').description('show or clear a scratchpad');
  add(memory, 'show <name>', 'print its notes').action(async (name, flags) => (await notes()).show(name, flags));
  add(memory, 'clear <name>', 'remove its notes', queueOptions()).action(async (name, flags) =>
    (await notes()).clear(name, flags),
  );
}

function explain(problem: string): void {
  const advice = problem.includes('too many arguments') ? ' Put a text of several words in quotes.' : '';
  say(oneLine(problem, 500) + advice);
}

export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('../../package.json');
  const program = new Command(programName())
    .description(description)
    .version(version)
    .helpCommand(false)
    .exitOverride()
    .configureOutput({ outputError: explain })
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/^\[options] ?/, '')}`,
    });
  for (const addGroup of [addRunning, addSchedules, addWatching, addControls, addUpkeep]) addGroup(program);
  return program.helpCommand('help [command]', "show a command's options");
}
