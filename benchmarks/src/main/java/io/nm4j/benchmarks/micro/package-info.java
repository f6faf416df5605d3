/** JMH benchmarks of the engine and the ibverbs driver, on nodes that one thread steps by hand. */
@NullMarked
package io.nm4j.benchmarks.micro;

import org.jspecify.annotations.NullMarked;
