# A message with the fields of olfaction_msgs/GasSensor, so that tests need not install it.
cmake_minimum_required(VERSION 3.12)
project(olfaction_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

# ament wants a manifest, but this folder must not look like a package to colcon.
configure_file(package.xml.in package.xml)
ament_package_xml(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The PyPI builds export include folders of the machine that built them.
foreach(name builtin_interfaces service_msgs std_msgs)
  set(target ${name}::${name}__rosidl_generator_py)
  if(TARGET ${target})
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endforeach()

# rclpy needs only the C type support, and C++ takes most of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

rosidl_generate_interfaces(${PROJECT_NAME} msg/GasSensor.msg DEPENDENCIES std_msgs SKIP_INSTALL)
