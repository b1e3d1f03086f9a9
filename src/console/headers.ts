import { createHash } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { STYLE } from '../report/page/index.js';

const BASE_POLICY = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'";
const CONSOLE_POLICY = `${BASE_POLICY}; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'self'`;
const DATA_POLICY = `${BASE_POLICY}; form-action 'none'; sandbox`;
const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

/** A report holds the words of models and pages, so it runs no script and has no origin. */
export const REPORT_POLICY = `${DATA_POLICY} allow-popups allow-popups-to-escape-sandbox; style-src 'sha256-${STYLE_HASH}'; img-src data:`;

export const securityHeaders: MiddlewareHandler = (c, next) => {
  c.header('Content-Security-Policy', c.req.path.startsWith('/api/') ? DATA_POLICY : CONSOLE_POLICY);
  c.header('Cross-Origin-Resource-Policy', 'same-origin');
  c.header('X-Content-Type-Options', 'nosniff');
  c.header('Referrer-Policy', 'same-origin');
  c.header('Cache-Control', 'no-store');
  return next();
};

/** A name that any file system takes, in ASCII and in full. */
export function attachment(stem: string, extension: string): string {
  const parts = [stem, extension].filter(Boolean);
  const name = parts.map((part) => part.replace(/[^\p{L}\p{M}\p{N}_~-]+/gu, '_')).join('.');
  return `attachment; filename="${name.replace(/[^ -~]+/g, '_')}"; filename*=UTF-8''${encodeURIComponent(name)}`;
}
