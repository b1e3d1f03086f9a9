// A folder of leases, and a model that reads them.

export const LAW = { name: 'Law', question: 'Which law governs?' };
export const RENT = { name: 'Rent', question: 'What is the monthly rent?', type: 'number' };

const STATES = ['Nevada', 'Ohio', 'Texas'];
export const lawOf = (n) => STATES[n % STATES.length];
export const leaseName = (n) => `lease-${String(n).padStart(3, '0')}.txt`;
export const lease = (n) =>
  `Lease ${n}\nThe tenant keeps the garden tidy.\nThe laws of ${lawOf(n)} govern this lease.\nThe rent is ${100 + n} dollars a month.\n`;
export const leases = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [leaseName(n), lease(n)]));

export const isSurveyCall = (turn) => turn.userText.startsWith('SURVEY:');
export const leaseIn = (turn) => Number(/Lease (\d+)/.exec(turn.userText)?.[1]);

/** Answers the columns that the request has, from the text that it shows. */
export function readLease({ userText, request }) {
  const cell = (pattern, convert) => {
    const [quote, value] = pattern.exec(userText) ?? [];
    return quote ? { value: convert(value), quotes: [quote] } : { value: null, quotes: [] };
  };
  const asked = JSON.stringify(request.system);
  return JSON.stringify({
    ...(asked.includes('Law') && { Law: cell(/The laws of (\w+) govern this lease\./, String) }),
    ...(asked.includes('Rent') && { Rent: cell(/The rent is (\d+) dollars a month\./, Number) }),
  });
}
