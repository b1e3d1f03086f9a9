// What a person must read even when Temporal's logger is silent, such as the address of a sign-in.

export type OnNotice = (message: string, level: 'info' | 'warn') => void;

let write: OnNotice = (message, level) => process.stderr.write(`${level === 'warn' ? 'warn: ' : ''}${message}\n`);

export const notice: OnNotice = (message, level) => write(message, level);

/** For the whole process, as its standard error is. */
export function sendNoticesTo(listener: OnNotice): void {
  write = listener;
}
