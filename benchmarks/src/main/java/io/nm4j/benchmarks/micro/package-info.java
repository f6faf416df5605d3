/** JMH benchmarks of the engine and the ibverbs driver, with one thread running both nodes. */
@NullMarked
package io.nm4j.benchmarks.micro;

import org.jspecify.annotations.NullMarked;
