// The routes that start a survey, or say what it would take.
import type { Dogged } from '../../runs/dogged.js';
import { idFor } from '../../runs/launch.js';
import { checkSurvey } from '../../runs/setup/check-run.js';
import { parseSurveyInput, type SurveyInput, surveyInputSchema } from '../../schema/survey.js';
import { Root } from '../../tools/files/root.js';
import { surveyTitle } from '../../workflows/rules/survey/tally.js';
import { type Host, withDefaults } from '../host.js';
import type { Handlers } from './route.js';

export function surveyRoutes(dogged: Dogged, host: Host) {
  const { root, allowSecrets = false } = host;
  // A limit on a run's steps says nothing of how many items a survey may have.
  const applies = ([name]: [string, unknown]) => name in surveyInputSchema.shape && name !== 'maxSteps';
  const defaults = Object.fromEntries(Object.entries(host.defaults ?? {}).filter(applies));
  const complete = (input: SurveyInput) => parseSurveyInput(withDefaults({ ...host, defaults }, input));

  return {
    async 'POST /api/surveys'({ c, body: { id, ...body }, key }) {
      const input = complete(body);
      checkSurvey(input, host.offer ?? {});
      // A pattern that matches nothing is refused here, so that the form keeps its columns.
      if (host.worker !== 'elsewhere') {
        const { listItems } = await import('../../survey/items.js');
        await listItems(new Root(root, allowSecrets), input, c.req.raw.signal);
      }
      const run = await dogged.survey({ ...input, id: id ?? idFor(dogged.temporal, surveyTitle(input), key) });
      return { id: run.id, url: run.url };
    },
    async 'POST /api/surveys/estimate'({ c, body }) {
      const { estimateSurvey } = await import('../../runs/surveys/estimate.js');
      return estimateSurvey(complete(body), { ...host.offer, root, allowSecrets, signal: c.req.raw.signal });
    },
  } satisfies Partial<Handlers>;
}
