import { expect, test } from '@jest/globals';
import { withControls, withLabels } from '../../../src/console/web/shared/wording.js';

test.each([
  ['maxTime must be a duration; tags must have keys.', '“Time limit” must be a duration; “Tags” must have keys.'],
  ['The minimum is 2s (`maxTime`), or set `effort`.', 'The minimum is 2s (“Time limit”), or set `effort`.'],
  ['No tags must be lost: `constructor`.', 'No tags must be lost: `constructor`.'],
])('options become labels in: %s', (message, shown) => {
  expect(withLabels(message, { maxTime: 'Time limit', tags: 'Tags' })).toBe(shown);
});

test('a command becomes the control that does the same, if there is one', () => {
  expect(withControls('Use `dogged steer`, `npm start -- extend` or `extend`, after `dogged up`.')).toBe(
    'Use “Steer”, “Follow up” or “Follow up”, after `dogged up`.',
  );
});
