package io.nm4j.disni.install;

import static java.lang.constant.ConstantDescs.CD_MethodHandle;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_void;

import com.ibm.disni.RdmaEndpointFactory;
import com.ibm.disni.util.EndianUtils;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Defines three of DiSNI's classes before its class loader can. A program's own types never mention
 * them, so the JVM has not loaded them until DiSNI first runs. They refer to nothing but the JDK,
 * so they link whatever loader or module DiSNI is in.
 */
final class ReplacementClasses {
  private static final ClassDesc CONSUMER = ClassDesc.of(Consumer.class.getName());

  private ReplacementClasses() {}

  static void define() throws ReflectiveOperationException, IOException {
    patchCmProcessor();
    // The original reads an internal class of the JDK.
    forward(
        "MemoryUtils", Map.of("getAddress", MethodType.methodType(long.class, ByteBuffer.class)));
    // The original loads libdisni.
    forward(
        "NativeAffinity",
        Map.of(
            "getAffinity", MethodType.methodType(long.class),
            "setAffinity", MethodType.methodType(void.class, long.class)));
  }

  /**
   * Makes each endpoint group register itself with its event channel. DiSNI's endpoints ignore
   * failures and wait for ever, and the provider can wake them only if it knows them.
   */
  private static void patchCmProcessor() throws ReflectiveOperationException, IOException {
    Class<?> classInPackage = RdmaEndpointFactory.class;
    try (InputStream original = classInPackage.getResourceAsStream("RdmaCmProcessor.class")) {
      if (original == null) {
        throw new FileNotFoundException("com.ibm.disni.RdmaCmProcessor");
      }
      ClassFile files = ClassFile.of();
      lookupIn(classInPackage)
          .defineClass(
              files.transformClass(
                  files.parse(original.readAllBytes()),
                  ClassTransform.transformingMethodBodies(
                      method -> method.methodName().equalsString("<init>"),
                      ReplacementClasses::registerGroup)));
    }
  }

  /** After {@code createEventChannel()}, adds {@code ((Consumer) channel).accept(group)}. */
  private static void registerGroup(CodeBuilder code, CodeElement element) {
    code.with(element);
    if (element instanceof InvokeInstruction call
        && call.name().equalsString("createEventChannel")) {
      code.dup()
          .checkcast(CONSUMER)
          .aload(code.parameterSlot(0))
          .invokeinterface(CONSUMER, "accept", MethodTypeDesc.of(CD_void, CD_Object));
    }
  }

  /** Defines a class whose static methods call those of {@link NativeHelpers}, through handles. */
  private static void forward(String name, Map<String, MethodType> methods)
      throws ReflectiveOperationException {
    ClassDesc self = ClassDesc.of(EndianUtils.class.getPackageName(), name);
    byte[] bytes =
        ClassFile.of()
            .build(
                self,
                builder ->
                    methods.forEach((method, type) -> addForwarder(builder, self, method, type)));
    Lookup lookup = lookupIn(EndianUtils.class);
    Class<?> defined = lookup.defineClass(bytes);
    for (Map.Entry<String, MethodType> method : methods.entrySet()) {
      MethodHandle body =
          MethodHandles.lookup()
              .findStatic(NativeHelpers.class, method.getKey(), method.getValue());
      lookup.findStaticVarHandle(defined, method.getKey(), MethodHandle.class).setVolatile(body);
    }
  }

  private static void addForwarder(
      ClassBuilder builder, ClassDesc self, String name, MethodType signature) {
    MethodTypeDesc type = signature.describeConstable().orElseThrow();
    builder.withField(name, CD_MethodHandle, ClassFile.ACC_STATIC);
    builder.withMethodBody(
        name,
        type,
        ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
        code -> {
          code.getstatic(self, name, CD_MethodHandle);
          for (int i = 0; i < type.parameterCount(); i++) {
            code.loadLocal(TypeKind.from(type.parameterType(i)), code.parameterSlot(i));
          }
          code.invokevirtual(CD_MethodHandle, "invokeExact", type)
              .return_(TypeKind.from(type.returnType()));
        });
  }

  private static Lookup lookupIn(Class<?> classInPackage) throws IllegalAccessException {
    return MethodHandles.privateLookupIn(classInPackage, MethodHandles.lookup());
  }
}
