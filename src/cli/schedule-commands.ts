import { type Command, Option } from 'commander';
import { configOption, domainOption, jsonOption, queueOptions, runOptions } from './flags.js';

const commands = () => import('./commands/schedule.js');

export function addSchedules(program: Command): void {
  const schedule = program.command('schedule').description('ask a question at set times: add, list, run or remove');
  function add(usage: string, description: string, options: Option[] = []): Command {
    const command = schedule.command(usage).description(description);
    return [jsonOption(), configOption(), ...options].reduce((each, option) => each.addOption(option), command);
  }
  add('add <name> <question>', 'start a run at each time that matches', [
    new Option('--cron <expression>', 'such as "0 9 * * MON-FRI", "@daily" or "@every 6h"'),
    new Option('--tz, --timezone <name>', "such as Europe/Paris (default: this machine's)"),
    new Option('--yes', 'add it though it could cost over $100 in 24 hours'),
    ...runOptions().filter((option) => option.name() !== 'id'),
    domainOption().helpGroup('Run options:'),
    ...queueOptions(),
  ]).action(async (name, question, flags) => (await commands()).add(name, question, flags));
  add('list', 'show all schedules', queueOptions()).action(async (flags) => (await commands()).list(flags));
  add('run <name>', 'start its run now, and print the id', queueOptions()).action(async (name, flags) =>
    (await commands()).run(name, flags),
  );
  add('remove <name>', 'start no more of its runs').action(async (name, flags) =>
    (await commands()).remove(name, flags),
  );
}
