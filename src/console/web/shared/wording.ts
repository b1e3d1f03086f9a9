// The server words its messages for programs and the command. These put them in the words of the screen.

/** A form's labels, by the option that each field sets. */
export type Labels = Record<string, string>;

const CONTROLS: Labels = {
  run: 'New question',
  steer: 'Steer',
  extend: 'Follow up',
  follow: 'Steps',
  status: 'Steps',
  report: 'Report',
};

/** Names the control that does what a command would. */
export const withControls = (message: string) =>
  message.replace(/`(?:(?:[^`]*(?:dogged|start --) )(\w+)|(extend))`/g, (command, verb, bare) => {
    const name = verb ?? bare;
    return Object.hasOwn(CONTROLS, name) ? `“${CONTROLS[name]}”` : command;
  });

/** An option's name stands in backticks, or begins the clause that refuses its value. */
export function withLabels(message: string, labels: Labels = {}): string {
  const advice = `Choose one of the models that “${labels.model}” offers.`;
  return (labels.model ? message.replace(/Give its prices.*/, advice) : message).replace(
    /`(\w+)`|(?<=^|; )(\w+)(?= must | is (?:empty|over) ?|: )/g,
    (found, quoted, bare) => (Object.hasOwn(labels, quoted ?? bare) ? `“${labels[quoted ?? bare]}”` : found),
  );
}
