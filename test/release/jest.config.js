// `npm run test:release` checks the package as it is installed, the tutorial as it is typed, and a short soak.
import base, { RELEASE_CHECKS } from '../../jest.config.js';

export default { ...base, rootDir: '../..', testMatch: RELEASE_CHECKS, testPathIgnorePatterns: [] };
