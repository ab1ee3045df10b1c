# Builds the Debian package. A plain `cmake --install` installs only the programs.

set(CPACK_PACKAGE_CONTACT "The Saekin maintainers <maintainers@saekin.invalid>")
set(packaged COMPONENT service EXCLUDE_FROM_ALL)
set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(compress gzip --best --no-name --force)

string(TIMESTAMP package_date "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(debian/changelog.in changelog.txt @ONLY)
add_custom_target(package-files
  COMMAND ${CMAKE_COMMAND} -E copy changelog.txt changelog
  COMMAND ${compress} changelog)
install(FILES ${generated}/changelog.gz debian/copyright DESTINATION share/doc/saekin ${packaged})

# Packages the manual page and the Bash completion of a program. `help` is its flag for all the help.
find_program(HELP2MAN help2man)
function(add_help_for program help)
  add_custom_target(${program}-man-page
    COMMAND ${HELP2MAN} --no-info --help-option=${help} --output ${program}.1
      --include ${CMAKE_CURRENT_SOURCE_DIR}/${program}.h2m $<TARGET_FILE:${program}>
    COMMAND ${compress} ${program}.1
    DEPENDS ${program})
  add_dependencies(package-files ${program}-man-page)
  install(FILES ${generated}/${program}.1.gz DESTINATION share/man/man1 ${packaged})
  install(FILES completions/saekin.bash RENAME ${program}
    DESTINATION share/bash-completion/completions ${packaged})
endfunction()

add_help_for(saekin --help)
add_help_for(saekin-bench --help)
add_help_for(saekin-cli --help-all)
install(FILES completions/_saekin DESTINATION share/zsh/vendor-completions ${packaged})

install(FILES saekin.conf DESTINATION /etc/saekin ${packaged})
install(FILES saekin.service DESTINATION /lib/systemd/system ${packaged})
install(FILES ../README.md DESTINATION share/doc/saekin ${packaged})
install(DIRECTORY ../docs DESTINATION share/doc/saekin ${packaged})
install(FILES alerts.yml grafana-dashboard.json DESTINATION share/doc/saekin/packaging ${packaged})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "in-memory key-value server that stands in for memcached")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Saekin speaks memcached's protocols and Couchbase's dialect. It can also keep
ids and lookups right by rules, save every write on disk, and replicate it.

The package has the server, its command-line tool, and a load generator.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
