// Findings for `doctor`: whether this Node and this platform can run dogged.
import { oneLine } from '../workflows/rules/text.js';
import { messageOf } from './causes.js';

const OLDEST_NODE = '20.20';

/** By Node's release schedule. Odd versions had eight months until 27, from which there is one version a year. */
function endOfSupport(major: number): string {
  if (major >= 26) return `${major + 2003}-04-30`;
  return `${Math.floor(major / 2) + (major % 2 === 0 ? 2016 : 2014)}-${major % 2 === 0 ? '04-30' : '06-01'}`;
}

export function checkNode(version: string, today = new Date()): { status: 'ok' | 'warn' | 'fail'; detail: string } {
  if (version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0) {
    return { status: 'fail', detail: `${version} is too old. Install Node ${OLDEST_NODE} or later.` };
  }
  const end = endOfSupport(Number.parseInt(version, 10));
  if (today.toISOString().slice(0, 10) <= end) return { status: 'ok', detail: version };
  const detail = `${version} works, but its support ended on ${end}, so it gets no security fixes. Install Node's current LTS release.`;
  return { status: 'warn', detail };
}

/** A worker needs Temporal's native core, which is built for some platforms only. Loading it is the one sure test. */
export async function checkPlatform(load: () => Promise<unknown> = () => import('@temporalio/worker')) {
  const platform = `${process.platform} ${process.arch}`;
  return load().then(
    () => ({ status: 'ok' as const, detail: platform }),
    (error) => ({
      status: 'fail' as const,
      detail:
        `Temporal has no build that loads on this ${platform}, so no worker can run here (${oneLine(messageOf(error), 200)}). ` +
        'It has builds for macOS and for Linux with glibc (not Alpine), on x64 and arm64, and for Windows on x64.',
    }),
  );
}
