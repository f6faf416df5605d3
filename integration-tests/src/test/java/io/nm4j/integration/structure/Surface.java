package io.nm4j.integration.structure;

import static com.tngtech.archunit.core.domain.JavaModifier.ABSTRACT;
import static com.tngtech.archunit.core.domain.JavaModifier.FINAL;
import static com.tngtech.archunit.core.domain.JavaModifier.PROTECTED;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.core.domain.JavaModifier.STATIC;
import static com.tngtech.archunit.core.domain.JavaModifier.SYNTHETIC;
import static java.util.stream.Collectors.joining;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.JavaTypeVariable;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a class shows outside its package, as facts that a caller may rely on. A compatible change
 * only adds facts; any other takes one away.
 */
final class Surface {
  private Surface() {}

  static boolean isVisible(JavaClass type) {
    return isOpen(type) && type.getEnclosingClass().map(Surface::isVisible).orElse(true);
  }

  static Stream<JavaMember> members(JavaClass type) {
    return type.getMembers().stream().filter(Surface::isOpen);
  }

  static Stream<JavaType> supertypes(JavaClass type) {
    return Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream());
  }

  static List<String> facts(JavaClass type) {
    List<String> facts = new ArrayList<>();
    facts.add(variables(type.getTypeParameters()) + (type.isInterface() ? "interface" : "class"));
    supertypes(type)
        .map(JavaType::getName)
        .filter(name -> !name.equals("java.lang.Object"))
        .forEach(name -> facts.add("is a " + name));
    boolean extensible =
        type.isInterface()
            || (!type.getModifiers().contains(FINAL)
                && type.getConstructors().stream().anyMatch(Surface::isOpen));
    if (extensible) {
      // One fact for all of them, since a new abstract method breaks every subclass.
      facts.add(
          members(type)
              .filter(member -> member.getModifiers().contains(ABSTRACT))
              .map(JavaMember::getName)
              .sorted()
              .collect(joining(", ", "a subtype must supply [", "]")));
    }
    for (JavaMember member : members(type).toList()) {
      facts.add(signature(member));
      boolean overridable =
          member instanceof JavaCodeUnit code
              && code.isMethod()
              && !code.getModifiers().contains(FINAL)
              && !code.getModifiers().contains(STATIC);
      if (extensible && overridable) {
        facts.add("a subtype may override " + signature(member));
      }
    }
    return facts.stream().map(fact -> type.getName() + ": " + fact).toList();
  }

  private static String signature(JavaMember member) {
    String modifiers =
        (member.getModifiers().contains(PROTECTED) ? "protected " : "")
            + (member.getModifiers().contains(STATIC) ? "static " : "");
    if (member instanceof JavaField field) {
      return modifiers + name(field.getType()) + " " + field.getName();
    }
    JavaCodeUnit code = (JavaCodeUnit) member;
    String thrown = names(code.getExceptionTypes(), ", ");
    return modifiers
        + variables(code.getTypeParameters())
        + (code.isMethod() ? name(code.getReturnType()) + " " + code.getName() : "new")
        + "("
        + names(code.getParameterTypes(), ", ")
        + ")"
        + (thrown.isEmpty() ? "" : " throws " + thrown);
  }

  private static String variables(List<? extends JavaTypeVariable<?>> variables) {
    return variables.isEmpty()
        ? ""
        : variables.stream()
            .map(each -> each.getName() + " extends " + names(each.getBounds(), " & "))
            .map(each -> each.replace(" extends java.lang.Object", ""))
            .collect(joining(", ", "<", "> "));
  }

  private static String names(List<? extends JavaType> types, String separator) {
    return types.stream().map(Surface::name).collect(joining(separator));
  }

  private static String name(JavaType type) {
    return type instanceof JavaClass raw && raw.isArray()
        ? name(raw.getComponentType()) + "[]"
        : type.getName();
  }

  private static boolean isOpen(HasModifiers element) {
    var modifiers = element.getModifiers();
    return (modifiers.contains(PUBLIC) || modifiers.contains(PROTECTED))
        && !modifiers.contains(SYNTHETIC);
  }
}
