import { z } from 'zod';
import type { Job } from '../../documents/job.js';
import { NO_VISION } from '../../models/errors.js';
import { PICTURE_TOKENS } from '../../models/prompt.js';
import { contentHash } from '../../platform/content-hash.js';
import { ToolError } from '../../schema/errors.js';
import type { Viewed } from '../../schema/tool-output.js';
import { head, oneLine } from '../../workflows/rules/text.js';
import { type BuiltInContext, defineBuiltInTool, type HelperUse, type Tool, toolOutput } from '../define.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { MASK } from '../secrets/mask.js';
import { planVisit } from '../web/fetch-tool.js';
import { fetchBytes } from '../web/pages.js';
import type { Policy } from '../web/policy.js';
import { lookPrompt, prepareSight, sawNothing } from './look.js';

const MAX_QUESTION_CHARS = 1_000;
/** A character takes up to three bytes, and a byte up to a token. The rest is for our own words and the API's. */
const USE: HelperUse = {
  inputTokens: PICTURE_TOKENS + 3 * MAX_QUESTION_CHARS + 2_000,
  outputTokens: 4_000,
  searches: 0,
  byMainModel: true,
};
const NOTE_CHARS = 180;

const schema = z.object({
  path: z.string().optional(),
  url: z.string().trim().max(8_000).optional(),
  page: z.int().min(1).optional(),
  picture: z.int().min(1).optional().describe('The number in a [figure] mark'),
  part: z.array(z.number().min(0).max(100)).length(4).optional().describe('To zoom in: left, top, right, bottom, in %'),
  question: z.string().trim().min(1).max(MAX_QUESTION_CHARS),
});
type Args = z.output<typeof schema>;

const task = (question: string) => `A researcher who cannot see this picture asks: ${question}

Answer in plain sentences, or a table, that can be quoted one at a time. Name the series, the axis and the unit with each value, and say "about" where you read one off an axis. Copy any words exactly. If the answer is not there, say what is. If something is too small to read, say where it is, as left, top, right and bottom in % of the picture.`;

interface Opened {
  source: Job['source'];
  about: Pick<Viewed, 'source' | 'hash' | 'fetchedAt'>;
}

async function open({ path, url }: Args, root: Root, policy: Policy, context: BuiltInContext): Promise<Opened> {
  if (path && !url) {
    const file = await root.findFile(path, context.signal);
    return { source: { path: file.absolute }, about: { source: file.path, hash: await contentHash(file.absolute) } };
  }
  if (path || !url) throw new ToolError('Give exactly one of path and url.');
  if (context.offline) throw new ToolError('This run may not fetch freely, so give a path.');
  const { start, visit } = planVisit(url, policy, context);
  start.hash = '';
  const { input } = await fetchBytes(start, visit);
  return { source: input, about: { source: input.url, fetchedAt: new Date().toISOString() } };
}

export function viewPageTool(root: Root, policy: Policy): Tool {
  const tool = defineBuiltInTool(
    {
      name: 'view_page',
      description:
        'Has a model look at a PDF page, a picture file or a picture in a document, by path or url, and answer a question. Paid. ' +
        'Call it for a [figure: …] or a [not read: …] page that may matter, a hard table, handwriting, or a scan in any language. ' +
        'Cite its words as any result.',
      schema,
      usesRoot: true,
      reads: 'path',
      sendsOut: true,
      timeoutMs: 300_000,
      async run(args, context) {
        const { source, about } = await open(args, root, policy, context);
        const { page, picture, question, part: [left = 0, top = 0, right = 100, bottom = 100] = [] } = args;
        // Fractions are meant, since nothing can be made out in a hundredth of a page.
        const unit = Math.max(right, bottom) <= 1 ? 1 : 100;
        const part = { left: left / unit, top: top / unit, right: right / unit, bottom: bottom / unit };
        const isPart = (part.right - part.left) * (part.bottom - part.top) !== 1;
        const view = { page, picture, part: isPart ? part : undefined };
        const sight = await prepareSight(source, view, root.allowSecrets, context.signal).catch((error) => {
          if (!(error instanceof ToolError)) throw error;
          throw new ToolError(`"${oneLine(about.source, 200)}" cannot be shown: ${error.message}.`);
        });
        const { image, kept, place, pages, isWholeFile } = sight;

        const prompt = lookPrompt(task(question));
        const reply = await context.askHelper({ prompt, picture: image, maxTokens: USE.outputTokens });
        if (sawNothing(reply.text)) throw new ToolError(NO_VISION);
        const whole = await root.mask(reply.text.trim());
        if (!whole) throw new ToolError('The model that looked gave no answer. Ask for less.');
        const text = head(whole, context.maxChars - NOTE_CHARS);
        const isCut = text !== whole || reply.stopReason !== 'end_turn';
        return toolOutput({
          // A number that was cut is another number.
          text: isCut ? text.replace(/\S*$/, '').trimEnd() : text,
          note: joinNotes(
            `A model's reading of ${place.picture ? `picture ${place.picture}` : `page ${place.page} of ${pages}`}, which may be wrong.`,
            isCut && 'It was cut short: ask about a part.',
          ),
          origin: {
            kind: 'picture',
            id: kept.id,
            ...about,
            ...place,
            shows: isPart ? 'part' : isWholeFile ? 'file' : 'page',
          },
          // The model may have read a secret that OCR missed.
          picture: whole.includes(MASK) ? undefined : kept,
        });
      },
    },
    USE,
  );
  return { ...tool, namesDestination: true, alsoFetches: true };
}
