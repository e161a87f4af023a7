// Another woman may be about to join on this phone, so nothing of the last one's may show again.
// What has not been sent is kept, and goes only to the pregnancy that it was made for.
Queue.kept().then(({ owner }) => Queue.keep({ owner, state: null })).catch(() => {});
