/**
 * DiSNI's provider interface on nm-verbs. DiSNI calls from any thread and the verbs allow one, so
 * each object here guards its own with a lock. Locks nest in this order: endpoint, event channel,
 * queue, device.
 */
@NullMarked
package io.nm4j.disni.provider;

import org.jspecify.annotations.NullMarked;
