// Loaded into a worker process, which then answers any message with its peak memory and ends with its parent.
process.on('message', () => process.send({ peakMiB: process.resourceUsage().maxRSS / 1024 }));
process.on('disconnect', () => process.exit());
